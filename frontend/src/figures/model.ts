import type { PlotOptions } from "@observablehq/plot";
import type { components } from "../api/schema";
import type { Point } from "../api/types";
import type { Ink } from "./palette";

export type PanelData = Omit<components["schemas"]["FigurePanel"], "title">;

export interface LegendEntry {
  label: string;
  slot: number;
  shape: "line" | "marker" | "block";
  dash?: string;
  hollow?: boolean;
}

export interface FigurePanel {
  title: string;
  draw(ink: Ink, width: number, interactive: boolean): PlotOptions;
  /** The same panel as numbers, from which the server draws a PDF. */
  data?: () => PanelData;
}

export interface ValueRow {
  label: string;
  slot: number;
  shape?: LegendEntry["shape"];
  hollow?: boolean;
  cells: ({ text: string; runId?: number; point?: Point } | undefined)[];
}

/** A figure, apart from where it is drawn: on the page, or in an exported file. */
export interface FigureSpec {
  title: string;
  panels: FigurePanel[];
  legend: LegendEntry[];
  /** Where the numbers come from, and what all of them share. */
  provenance: string;
  /** What was left out, and what the figure shows that is worth saying in words. */
  notes: string[];
  /** The plotted numbers. */
  table: { corner: string; columns: string[]; groups: { title: string; rows: ValueRow[] }[] };
}
