import type { Provenance } from "../api/types";
import { inHardware } from "./metrics";

export const NO_CLAIM = "no security claim";
/** The families of the user's own code and ELF files, about which maskbench claims nothing. */
export const OWN_FAMILIES = ["function", "elf"];

export const PROVENANCE: Record<Provenance, string> = {
  modelled: "Modelled in the emulator",
  measured: "Measured on a board",
  published: "Published in a paper",
};

export const provenanceLabel = ({ provenance, target }: { provenance: Provenance; target?: string }) =>
  inHardware({ target }) ? "Modelled from the netlist" : PROVENANCE[provenance];
