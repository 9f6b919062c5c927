import type { PlotOptions } from "@observablehq/plot";
import type { components } from "../api/schema";
import type { Point, Provenance } from "../api/types";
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

export interface Cell {
  text: string;
  /** Unrounded. */
  value?: number;
  provenance?: Provenance;
  runId?: number;
  /** For its badges. */
  point?: Point;
}

export interface ValueRow {
  label: string;
  slot: number;
  shape?: LegendEntry["shape"];
  hollow?: boolean;
  cells: (Cell | undefined)[];
}

/** A figure, apart from where it is drawn: on the page, or in an exported file. */
export interface FigureSpec {
  title: string;
  panels: FigurePanel[];
  legend: LegendEntry[];
  /** Where the numbers come from, and what all of them share. */
  provenance: string;
  /** What was left out, and what the numbers show that is worth saying in words. */
  notes: string[];
  /** About its markers, lines and axes, which a table lacks. */
  drawingNotes?: string[];
  /** The plotted numbers. */
  table: { corner: string; columns: string[]; groups: { title: string; rows: ValueRow[] }[] };
}

export const notesOf = ({ drawingNotes = [], notes }: FigureSpec) => [...drawingNotes, ...notes];

export const cellOf = (text: string, value: number, point: Point): Cell => ({
  text,
  value,
  point,
  provenance: point.provenance,
  runId: point.run_id,
});
