import { expect, test } from "vitest";
import type { Component } from "../api/types";
import { crossings, flatten, paretoFront } from "./analysis";
import type { Row } from "./dimensions";
import { rows, SETTINGS } from "./samples";
import { draw, type Settings } from "./views";

const places = (...pairs: [number, number][]) => pairs.map(([x, y]) => ({ x, y }));

function drawn(all: Row[], changes: Partial<Settings>) {
  const figure = draw(all, all, { ...SETTINGS, ...changes })?.figure;
  const lines = figure?.table.groups.flatMap((group) => group.rows) ?? [];
  return {
    notes: figure?.notes,
    values: lines.map(({ label, cells }) => [label, ...cells.map((cell) => cell?.text)]),
  };
}

test("the Pareto front keeps ties and drops what is beaten on one axis and matched on the other", () => {
  expect(paretoFront(places([3, 1], [1, 5], [1, 6], [2, 5], [3, 1], [4, 2]))).toEqual(
    places([1, 5], [3, 1], [3, 1]),
  );
});

test("lines cross where their order changes, not where they touch", () => {
  const flat = places([0, 10], [10, 10], [20, 10]);
  expect(crossings(places([0, 4], [10, 8], [20, 16]), flat)).toEqual([
    { x: 12.5, y: 10, between: [10, 20], firstWins: false },
  ]);
  expect(crossings(places([0, 4], [10, 10], [20, 16]), flat).map(({ x }) => x)).toEqual([10]);
  expect(crossings(places([0, 4], [10, 10], [20, 4]), flat)).toEqual([]);
});

test("the TRNG view names the winner, and leaves out an rng without a fixed speed", () => {
  const all = rows(
    { rng: "free", cycles: 100 },
    { rng: "40", cycles: 500 },
    { rng: "trng" },
    { variant: "two", rng: "free", cycles: 200 },
    { variant: "two", rng: "40", cycles: 200 },
  );
  expect(drawn(all, { view: "trng", along: "rng" }).notes).toEqual([
    "two overtakes one at about 10 cycles per word (interpolated between 0 and 40).",
    "Left out: 1 result whose rng has no fixed speed.",
  ]);
});

test("a ratio takes its baseline from the same work and environment only", () => {
  const all = rows({ cycles: 200 }, { variant: "two", cycles: 50 }, { variant: "two", rng: "free" });
  const { values, notes } = drawn(all, { view: "ratio", baseline: "one" });
  expect(values).toEqual([
    ["one", "1.00×"],
    ["two", "0.250×"],
  ]);
  expect(notes?.join()).toContain("Left out: 1 result without a non-zero baseline");
});

test("overhead comes from a KEM's own baseline, or from the run at one share", () => {
  const all = rows({ shares: 1, cycles: 40 }, { cycles: 100 }, { variant: "kem", extra: { overhead: 7 } });
  expect(drawn(all, { view: "overhead" }).values).toEqual([
    ["kem", undefined, "7.00×"],
    ["one", "1.00×", "2.50×"],
  ]);
});

test("a log axis says that it drops zeros, and hidden lines are named", () => {
  const line = (variant: string) => [{ variant, shares: 1, random_bytes: 0 }, { variant }];
  expect(drawn(rows(...line("one"), ...line("two")), { metric: "random_bytes" }).notes).toEqual([
    "These lines coincide: one; two.",
    "A log axis has no zero, which leaves out 2 points.",
  ]);
});

const part = (name: string, cycles: number, ...parts: Component[]) => ({
  name,
  cycles,
  random_bytes: 0,
  parts,
});

test("innermost components are gathered by name and add up", () => {
  const tree = [
    part("hash", 10, part("keccak", 9), part("other", 1)),
    part("xof", 5, part("keccak", 5)),
    part("other", 2),
  ];
  expect([...flatten(tree, "cycles", true)]).toEqual([
    ["keccak", 14],
    ["hash", 1],
    ["other", 2],
  ]);
  expect([...flatten(tree, "cycles", false).values()]).toEqual([10, 5, 2]);
});

test("components beyond the palette are gathered, not given a colour twice", () => {
  const components = Array.from({ length: 14 }, (_, index) => part(`part${index}`, index + 1));
  const { values } = drawn(rows({ extra: { components } }), { view: "components" });
  expect([values.length, values[0], values.at(-1)]).toEqual([12, ["part13", "14"], ["smaller parts", "6"]]);
});

test("two variants with one slot are told apart within a figure", () => {
  const all = rows({}, { variant: "two" });
  expect(draw(all, all, SETTINGS)?.figure.legend.map(({ slot }) => slot)).toEqual([1, 2]);
});
