import { expect, test } from "vitest";
import type { Cost } from "../api/tables";
import type { Call } from "../api/types";
import { layOut } from "../figures/flame";
import { inclusive } from "./costs";

const call = (name: string, cycles: number, random_words: number, ...children: Call[]) =>
  ({ name, cycles, random_words, children }) as Call;
const TREE = call("root", 100, 4, call("a", 50, 0, call("c", 10, 0)), call("b", 25, 4));
const frames = (tree: Call, cost: Cost, zoom: number[]) =>
  layOut(tree, (each) => inclusive(each, cost), zoom).map(({ call, left, width }) => [
    call.name,
    left,
    width,
  ]);

test("frames are as wide as their cost", () => {
  expect(frames(TREE, "cycles", [])).toEqual([
    ["root", 0, 1],
    ["a", 0, 0.5],
    ["c", 0, 0.1],
    ["b", 0.5, 0.25],
  ]);
  expect(frames(TREE, "random_bytes", [])).toEqual([
    ["root", 0, 1],
    ["b", 0, 1],
  ]);
});

test("zooming widens one call, and a stale zoom does nothing", () => {
  expect(frames(TREE, "cycles", [0])).toEqual([
    ["root", 0, 1],
    ["a", 0, 1],
    ["c", 0, 0.2],
  ]);
  expect(frames(TREE, "cycles", [7, 0])).toEqual(frames(TREE, "cycles", []));
});
