import { describe, expect, test } from "vitest";
import type { Point } from "../api/types";
import { arrange } from "./arrange";
import { filterRows } from "./dimensions";
import { rows } from "./samples";

const IN_ONE = { along: "shares", panelsBy: "none" };
const labels = (...changes: Partial<Point>[]) =>
  arrange(rows(...changes), IN_ONE).panels.flatMap(({ lines }) => lines.map(({ label }) => label));

describe("a line never mixes", () => {
  test.each<[Partial<Point>, string]>([
    [{ params: { bits: 16, batch: 256 } }, "batch = 256"],
    [{ bindings: { and: "dom" } }, "and=dom"],
    [{ toolchain: "clang" }, "clang 12"],
    [{ toolchain_version: "13" }, "gcc 13"],
    [{ flags: ["-O3"] }, "-O3"],
    [{ rng: "free" }, "rng free"],
    [{ profile: "stm32l4r5" }, "stm32l4r5"],
    [{ profile_hash: "bbbbbbbb" }, "stm32f407 #bbbbbb"],
    [{ model_version: "2" }, "cycle model 2"],
    [{ workload: 2 }, "workload 2"],
    [{ seed: 2 }, "seed 2"],
    [{ target: "board", provenance: "measured" }, "board · measured"],
    [{ family: "b2a" }, "b2a"],
  ])("%j", (change, said) => {
    const both = rows({}, { ...change, shares: 3 });
    const lines = arrange(both, IN_ONE).panels.flatMap((panel) => panel.lines);
    expect(lines.map((line) => line.rows.length)).toEqual([1, 1]);
    expect(lines.filter(({ label }) => label.includes(said))).toHaveLength(1);
    expect(new Set(lines.map(({ pattern }) => pattern)).size).toBe(2);
  });
});

test("a line runs in numeric order, and the newest run of a case counts", () => {
  const { panels, shared } = arrange(rows({ shares: 10 }, { shares: 2 }, { shares: 10 }), IN_ONE);
  expect(panels[0]?.lines[0]?.rows.map(({ point }) => point.run_id)).toEqual([2, 3]);
  expect(shared).toContain("batch = 32 · bits = 16 · stm32f407 · rng trng · gcc 12 · -O2");
});

test("labels carry caveats", () => {
  expect(labels({ claim: null }, { variant: "two", validated: false })).toEqual([
    "one · no security claim",
    "two · not validated",
  ]);
  expect(labels({ shares: 1, claim: null }, {})).toEqual(["one"]);
});

test("settings get a panel each, six to a page", () => {
  const many = rows(...[1, 2, 3, 4, 5, 6, 7, 16].map((bits) => ({ params: { bits } })));
  const last = arrange(many, { along: "shares", panelsBy: "auto", page: 99 });
  expect([last.page, last.panelCount, last.panels.map(({ title }) => title)]).toEqual([
    1,
    8,
    ["bits = 7", "bits = 16"],
  ]);
});

test("filters tell an empty value from no value", () => {
  const all = rows({ bindings: { and: "isw" } }, {}, { shares: 3, bindings: { and: "isw" } });
  const passed = (query: string) =>
    filterRows(all, new URLSearchParams(query)).map(({ point }) => point.run_id);
  expect([
    passed("bindings="),
    passed("bindings=~"),
    passed("shares=3&param.bits=16"),
    passed("view=x"),
  ]).toEqual([[2], [], [3], [1, 2, 3]]);
});
