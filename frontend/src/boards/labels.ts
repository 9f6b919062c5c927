import type { Provenance } from "../api/types";

/** What to call a board's column. A virtual probe's numbers must never read as measured. */
export const boardHeading = (provenance: Provenance) =>
  provenance === "measured" ? "Measured" : "Virtual board";

export const ERROR_MEANING = "The error is the modelled cycles divided by the board's, less 1.";
