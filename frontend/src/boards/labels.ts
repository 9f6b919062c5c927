import type { Provenance } from "../api/types";

/** What to call a board's column. A virtual probe's numbers must never read as measured. */
export const boardHeading = (provenance: Provenance) =>
  provenance === "measured" ? "Measured" : "Virtual board";

export const ERROR_MEANING = "The error is the modelled cycles divided by the board's, less 1.";

export const VIRTUAL_BOARD_NOTE =
  "A virtual board is the emulator too, so its numbers are modelled and say nothing of silicon.";
