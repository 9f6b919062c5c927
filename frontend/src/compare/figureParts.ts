import { badgeOf, tables, verdictsOn } from "../api/tables";
import { fitting, type Mark, type Place, type Series } from "../figures/lineChart";
import type { LegendEntry } from "../figures/model";
import { dashOf, distinctSlots, type SlotOf } from "../figures/palette";
import { unique } from "../lib/collections";
import { naturalOrder, plural } from "../lib/format";
import { type Arrangement, type Line, MOST_LINES, PANELS_PER_PAGE } from "./arrange";
import { describe, type Row } from "./dimensions";

export const rowsOf = ({ panels }: Arrangement) =>
  panels.flatMap(({ lines }) => lines.flatMap(({ rows }) => rows));

function provenanceOf(arrangement: Arrangement): string {
  const points = rowsOf(arrangement).map(({ point }) => point);
  const kinds = unique(points.map(({ labels }) => labels.source)).join("; ");
  const jobs = unique(points.map(({ job_id }) => job_id)).sort((one, other) => one - other);
  const from =
    jobs.length > 8 ? plural(jobs.length, "job") : `job${jobs.length > 1 ? "s" : ""} ${jobs.join(", ")}`;
  return `${kinds} by maskbench: ${arrangement.shared}. ${plural(points.length, "run")} from ${from}.`;
}

type Notes = (string | false)[];
const said = (notes: Notes) => notes.filter((note): note is string => Boolean(note));

/** The title, the provenance, and the given notes with those that any figure may need. */
export function captionOf(
  arrangement: Arrangement,
  subject: string,
  ofDrawing: Notes,
  ofNumbers: Notes = [],
) {
  const { linesLeftOut, panelCount, panels, page } = arrangement;
  const rows = rowsOf(arrangement);
  const families = unique(rows.map(({ point }) => point.family));
  const first = page * PANELS_PER_PAGE + 1;
  const lowered = subject.charAt(0).toLowerCase() + subject.slice(1);
  return {
    title: families.length > 3 ? lowered : `${families.join(", ")}: ${lowered}`,
    provenance: provenanceOf(arrangement),
    drawingNotes: said(ofDrawing),
    notes: said([
      ...ofNumbers,
      ...faultNotes(arrangement),
      said(unique(rows.map(({ point }) => point.labels.note))).join(" "),
      linesLeftOut > 0 &&
        `A panel holds ${MOST_LINES} lines, which leaves out ${plural(linesLeftOut, "line")}.`,
      panelCount > panels.length && `Panels ${first} to ${first + panels.length - 1} of ${panelCount}.`,
      rows[0]?.pendingNote ?? false,
    ]),
  };
}

/** The values that the axes must hold, and a note on the places that they cannot. */
export function extentOf(places: Place[], { logX, logY }: { logX: boolean; logY: boolean }) {
  const shown = fitting(places, logX, logY);
  const [extent, hidden] = [shown.length ? shown : [{ x: 1, y: 1 }], places.length - shown.length];
  const note = hidden > 0 && `A log axis has no zero, which leaves out ${plural(hidden, "point")}.`;
  return { xs: extent.map(({ x }) => x), ys: extent.map(({ y }) => y), note };
}

export function toSeries(line: Line, slotOf: SlotOf, marks: Mark[]): Series {
  return { label: line.label, slot: slotOf(line.code), dash: dashOf(line.pattern), marks };
}

export function markText(line: Line, row: Row, along: string, ...values: string[]): string {
  const facts = [...values, row.point.provenance, ...verdictsOn(row.point)];
  return [line.label, describe(row, [along]), ...facts].join("\n");
}

/** An exported figure has no badges, and must not crown a variant that leaks at an order that it masks. */
function faultNotes(arrangement: Arrangement): string[] {
  return tables.analyses.flatMap((analysis) => {
    const names = rowsOf(arrangement)
      .filter(({ point }) => badgeOf(point, analysis)?.tone === "bad")
      .map(
        ({ point }) =>
          `${point.labels.subject} at ${plural(point.shares, "share")}${point.rng === "zero" ? " with zero masks" : ""}`,
      );
    return names.length ? `${analysis.fault_note}: ${unique(names).join("; ")}.` : [];
  });
}

export function legendOf(series: Series[], shape: LegendEntry["shape"]): LegendEntry[] {
  const entries = new Map(
    series.map(({ label, slot, dash, hollow }) => [label, { label, slot, dash, hollow, shape }]),
  );
  return [...entries.values()].sort((one, other) => naturalOrder(one.label, other.label));
}

/** By a line's code, so that two versions of a variant look different. */
export function slotsIn(arrangement: Arrangement, slotOf: SlotOf): SlotOf {
  const lines = arrangement.panels.flatMap(({ lines }) => lines);
  const variants = new Map(lines.map(({ code, rows }) => [code, rows[0].point.variant]));
  return distinctSlots([...variants.keys()], (code) => slotOf(variants.get(code) ?? code));
}
