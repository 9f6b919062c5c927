export const NO_CLAIM = "no security claim";
/** The families of the user's own code and ELF files, about which maskbench claims nothing. */
export const OWN_FAMILIES = ["function", "elf"];
