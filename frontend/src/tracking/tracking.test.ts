import { expect, test } from "vitest";
import { layOut } from "../figures/flame";
import { exclusive, room } from "./difference";
import { stretches } from "./historyFigure";
import { change } from "./labels";
import type { CallDifference } from "./queries";

function call(name: string, base: number, head: number, ...children: CallDifference[]): CallDifference {
  const words = { base_random_words: 0, head_random_words: 0, base_self_cycles: 0, head_self_cycles: 0 };
  return { name, base_cycles: base, head_cycles: head, ...words, children };
}

test("a function that vanished keeps its room, and zooming gives one the whole width", () => {
  const tree = call("run", 70, 60, call("gone", 40, 0), call("grown", 20, 50));
  const placed = (zoom: number[]) =>
    layOut(tree, (call) => room(call, "cycles"), zoom).map(({ call, left, width }) => [
      call.name,
      left,
      width,
    ]);
  expect(exclusive(tree, "cycles")).toEqual({ base: 10, head: 10 });
  expect(placed([])).toEqual([
    ["run", 0, 1],
    ["gone", 0, 0.4],
    ["grown", 0.4, 0.5],
  ]);
  expect(placed([1])).toEqual([
    ["run", 0, 1],
    ["grown", 0, 1],
  ]);
  expect(placed([7])).toEqual(placed([]));
});

test("the line breaks after a failure and across commits that were not tracked", () => {
  expect(stretches({ positions: [0, 1, 2, 3, 4, 9], values: [5, 5, null, 5, 5, 5] })).toEqual([
    1, 1, 1, 2, 2, 3,
  ]);
});

test("a tiny change is never shown as none", () => {
  expect([change(1e6, 1e6 + 1), change(200, 150), change(0, 4), change(null, 4)]).toEqual([
    "+1 (<0.01%)",
    "−50 (−25.00%)",
    "+4",
    "–",
  ]);
});
