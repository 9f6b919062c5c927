import { expect, test } from "vitest";
import type { Point } from "../api/types";
import { AREA_NOTE } from "../lib/metrics";
import { rowsFor } from "./dimensions";
import { rows, SETTINGS } from "./samples";
import { draw, metricsFor, type Settings } from "./views";

const CIRCUIT: Partial<Point> = {
  ...{ target: "rtl", profile: "none", rng: "free", toolchain: null, flags: [], params: { bits: 16 } },
  ...{ cycles: null, random_bytes: null, toolchain_version: null, model_version: "rtl-1", random_bits: 128 },
};
const ALL = rows(
  {},
  { ...CIRCUIT, latency: 10, luts: 1438, toolchain_version: "Yosys 0.23" },
  { ...CIRCUIT, latency: 10, seed: 2 },
  { ...CIRCUIT, latency: 12, shares: 3 },
);

function drawn(changes: Partial<Settings>) {
  const settings = { ...SETTINGS, ...changes };
  const chosen = rowsFor(settings.metric, ALL);
  const { table, notes = [], provenance = "" } = draw(chosen, chosen, settings)?.figure ?? {};
  const lines = table?.groups.flatMap((group) =>
    group.rows.map(({ cells }) => cells.map((cell) => cell?.text)),
  );
  return { lines, notes, provenance };
}

test("a metric draws its own target's results, on lines that seeds and synthesis do not split", () => {
  expect(drawn({}).lines).toEqual([["100"]]);
  expect(drawn({ metric: "latency" })).toMatchObject({
    lines: [["10", "12"]],
    provenance: expect.stringMatching(
      /^Modelled from the netlist by maskbench: bits = 16 · rtl · generators/,
    ),
  });
  expect(drawn({ metric: "luts" })).toMatchObject({ lines: [["1,438"]], notes: [AREA_NOTE] });
  expect(drawn({ metric: "luts", view: "tradeoff" }).lines).toEqual([["1,438", "128", "yes"]]);
});

test("a view offers the metrics that it can draw", () => {
  expect(metricsFor("scaling", ALL.slice(1))).toEqual(["latency", "random_bits", "luts"]);
  expect(metricsFor("tradeoff", ALL)).toEqual(["cycles", "latency", "luts"]);
  expect(metricsFor("trng", ALL)).not.toContain("latency");
});
