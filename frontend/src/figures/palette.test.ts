import { expect, test } from "vitest";
import { distinctSlots, INKS, markerPath, SLOTS } from "./palette";

test("every slot has a marker and, in each theme, a colour of its own", () => {
  const markers = Array.from({ length: SLOTS }, (_, slot) => markerPath(slot, 4));
  expect([markers, INKS.light.colours, INKS.dark.colours].map((each) => new Set(each).size)).toEqual([
    12, 12, 12,
  ]);
});

test("two variants with one slot get different markers in one figure", () => {
  const slotOf = distinctSlots(["dom", "isw", "tuned", "isw"], (name) => (name === "tuned" ? 1 : 2));
  expect(["dom", "isw", "tuned"].map(slotOf)).toEqual([2, 3, 1]);
});
