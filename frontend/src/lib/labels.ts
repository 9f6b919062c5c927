import type { Point, Provenance } from "../api/types";
import { inHardware } from "./metrics";

export const NO_CLAIM = "no security claim";
export const NOT_VALIDATED = "not validated";
/** The families of the user's own code and ELF files, about which maskbench claims nothing. */
export const OWN_FAMILIES = ["function", "elf"];

export const PROVENANCE: Record<Provenance, string> = {
  modelled: "Modelled in the emulator",
  measured: "Measured on a board",
  published: "Published in a paper",
};

export const provenanceLabel = ({ provenance, target }: { provenance: Provenance; target?: string }) =>
  inHardware({ target }) ? "Modelled from the netlist" : PROVENANCE[provenance];

export type Claimant = Pick<Point, "family" | "shares" | "claim"> & { validated?: boolean | null };

/** What must be said wherever this result's numbers show. One share is unmasked, which needs no warning. */
export function caveatsOf({ family, shares, claim, validated }: Claimant): string[] {
  const caveats = [];
  if (!claim && shares > 1 && !OWN_FAMILIES.includes(family)) caveats.push(NO_CLAIM);
  if (validated === false) caveats.push(NOT_VALIDATED);
  return caveats;
}
