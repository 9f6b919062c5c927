/** Holds the browser to the fixture that backend/tests/test_figures.py holds the server to, and explains. */
import { describe, expect, test } from "vitest";
import fixture from "../../fixtures/figures.json";
import { tables } from "../api/tables";
import type { Plot, PublishedFigure } from "../api/types";
import { notesOf } from "../figures/model";
import { variantSlots } from "../figures/palette";
import { readerOf } from "../lib/hooks";
import { arrange } from "./arrange";
import { filterRows, type Row, rowsFor, toRows } from "./dimensions";
import { choicesOf, readSettings, VIEW_NAMES } from "./settings";
import { draw, metricsFor } from "./views";

type Fields = Record<string, unknown>;
interface Run {
  result: Fields;
  sent: Fields & { labels?: Fields & { at?: Fields } };
}

Object.assign(tables, { metrics: fixture.sent.metrics, analyses: fixture.sent.analyses });
const usual = fixture.usual.sent;
const points = fixture.jobs
  .flatMap(({ runs }, index) => (runs as Run[]).map((run) => ({ ...run, job_id: index + 1 })))
  .map(({ result, sent, job_id }, index) => ({
    ...{ ...usual, ...result, ...sent, job_id, run_id: index + 1, extra: result },
    labels: { ...usual.labels, ...sent.labels, at: { ...usual.labels.at, ...sent.labels?.at } },
  }));
const ALL = toRows({
  points,
  dimensions: fixture.sent.dimensions,
  truncated: false,
  pending: { note: "" },
} as unknown as Plot);
const ofJob = (id: number) => ALL.filter(({ point }) => point.job_id === id);

function published({ point }: Row): PublishedFigure[] {
  const value = point.extra.published as number | undefined;
  return value ? [{ ...fixture.paper, provenance: "published", value }] : [];
}

/** As the compare page does it. */
function shown(rows: Row[], query: Record<string, string>) {
  const url = readerOf(new URLSearchParams(query));
  const metrics = metricsFor(url.choice("view", VIEW_NAMES), rows);
  const all = rowsFor(url.choice("metric", metrics), rows);
  const chosen = filterRows(all, url.search);
  const settings = {
    ...readSettings(url, choicesOf(all, metrics), chosen),
    slotOf: variantSlots(fixture.sent.slots),
    published,
  };
  const figure = draw(chosen, all, settings)?.figure;
  if (!figure) return null;
  const drawn = figure.panels.flatMap(({ data }) => data?.() ?? []);
  return {
    title: figure.title,
    axes: [drawn[0]?.x, drawn[0]?.y].map((axis) => `${axis?.label}${axis?.log ? ", log" : ""}`),
    columns: [figure.table.corner, ...figure.table.columns],
    panels: figure.table.groups.map(({ title, rows }, index) => ({
      title,
      rows: rows.map(({ label, cells }) => [label, ...cells.map((cell) => cell?.text ?? null)]),
      looks: drawn[index]?.series.map(({ slot, dash }) => `${slot} ${dash ?? "solid"}`),
      rings: [drawn[index]?.rings ?? [], ...(drawn[index]?.fronts ?? [])]
        .filter((each) => each.length)
        .map((each) => each.map(({ x, y }) => [x, y].map((value) => Number(value.toFixed(12))))),
    })),
    notes: [...notesOf(figure), figure.provenance].sort(),
    tableNotes: figure.notes.toSorted(),
  };
}

fixture.jobs.forEach(({ about, views }, index) =>
  describe(about, () => {
    test.each(views as { query: object; shows: unknown }[])("$query", ({ query, shows }) =>
      expect(shown(ofJob(index + 1), query as Record<string, string>)).toEqual(shows),
    );
  }),
);

describe("only the browser", () => {
  test("turns pages of six panels", () => {
    const last = arrange(ofJob(1), { along: "shares", panelsBy: "auto", page: 99 });
    expect([last.page, last.panelCount, last.panels.length]).toEqual([1, 12, 6]);
  });

  test("filters, and tells an empty value from no value", () => {
    const passed = (query: string) =>
      filterRows(ofJob(1).slice(0, 3), new URLSearchParams(query)).map(({ point }) => point.run_id);
    expect(["bindings=", "bindings=~", "shares=3&param.batch=32", "view=x"].map(passed)).toEqual([
      [1, 2],
      [],
      [3],
      [1, 2, 3],
    ]);
  });

  test("offers the metrics that a view can draw", () => {
    const mixed = ALL.filter(({ point }) => point.run_id === 1 || point.latency);
    expect(metricsFor("scaling", mixed.slice(1))).toEqual(["latency", "random_bits", "luts"]);
    expect(metricsFor("tradeoff", mixed)).toEqual(["cycles", "latency", "luts"]);
    expect(metricsFor("trng", mixed)).not.toContain("latency");
  });
});
