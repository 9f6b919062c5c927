import { badgeOf, type Metric, metricNamed, tables } from "../api/tables";
import type { Mark, Series } from "../figures/lineChart";
import type { LegendEntry } from "../figures/model";
import { dashOf, type SlotOf } from "../figures/palette";
import { unique } from "../lib/collections";
import { naturalOrder, plural } from "../lib/format";
import { type Arrangement, type Line, MOST_LINES, PANELS_PER_PAGE } from "./arrange";
import { describe, type Row } from "./dimensions";

export const rowsOf = ({ panels }: Arrangement) =>
  panels.flatMap(({ lines }) => lines.flatMap(({ rows }) => rows));

export function titleOf(subject: string, rows: Row[]): string {
  const families = unique(rows.map(({ point }) => point.family));
  return families.length > 3 ? subject : `${families.join(", ")}: ${subject}`;
}

export function provenanceOf(arrangement: Arrangement): string {
  const points = rowsOf(arrangement).map(({ point }) => point);
  const kinds = unique(points.map(({ labels }) => labels.source)).join("; ");
  const jobs = unique(points.map(({ job_id }) => job_id)).sort((one, other) => one - other);
  const from =
    jobs.length > 8 ? plural(jobs.length, "job") : `job${jobs.length > 1 ? "s" : ""} ${jobs.join(", ")}`;
  return `${kinds} by maskbench: ${arrangement.shared}. ${plural(points.length, "run")} from ${from}.`;
}

export function omissionsOf({ linesLeftOut, panelCount, panels, page }: Arrangement): string[] {
  const first = page * PANELS_PER_PAGE + 1;
  return [
    linesLeftOut > 0 &&
      `A panel holds ${MOST_LINES} lines, which leaves out ${plural(linesLeftOut, "line")}.`,
    panelCount > panels.length && `Panels ${first} to ${first + panels.length - 1} of ${panelCount}.`,
  ].filter((note) => note !== false);
}

export function toSeries(line: Line, slotOf: SlotOf, marks: Mark[]): Series {
  return { label: line.label, slot: slotOf(line.variant), dash: dashOf(line.pattern), marks };
}

export function markText(line: Line, row: Row, along: string, ...values: string[]): string {
  const badges = tables.analyses.flatMap((analysis) => badgeOf(row.point, analysis)?.label ?? []);
  return [line.label, describe(row, [along]), ...values, row.point.provenance, ...badges].join("\n");
}

export const notesOn = (metric: Metric) => [metricNamed(metric)?.note || []].flat();

/** An exported figure has no badges, and must not crown a variant that leaks at an order that it masks. */
export function faultNotes(arrangement: Arrangement): string[] {
  return tables.analyses.flatMap((analysis) => {
    const names = rowsOf(arrangement)
      .filter(({ point }) => badgeOf(point, analysis)?.tone === "bad")
      .map(
        ({ point }) =>
          `${point.variant} at ${plural(point.shares, "share")}${point.rng === "zero" ? " with zero masks" : ""}`,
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

/** Variants of different families, or two of the user's functions, may meet in one figure with one slot. */
export function slotsIn(arrangement: Arrangement, slotOf: SlotOf): SlotOf {
  const names = unique(rowsOf(arrangement).map(({ point }) => point.variant)).sort();
  const usual = names.map(slotOf);
  const slots: number[] = [];
  for (let slot of usual) {
    if (slots.includes(slot)) for (slot = 1; usual.includes(slot) || slots.includes(slot); slot++);
    slots.push(slot);
  }
  return (name) => slots[names.indexOf(name)] ?? slotOf(name);
}
