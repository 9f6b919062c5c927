export const NO_CLAIM = "no security claim";
/** The families of the user's own code and ELF files, about which maskbench claims nothing. */
export const OWN_FAMILIES = ["function", "elf"];
/** A notion that nothing here has proved. A run's proof badge has these words too, where they apply. */
export const claimed = (notion: string) => `${notion === "probing" ? "probing security" : notion} claimed`;
