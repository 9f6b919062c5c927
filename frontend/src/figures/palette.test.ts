import { expect, test } from "vitest";
import { INKS, markerPath, SLOTS } from "./palette";

test("every slot has a marker and, in each theme, a colour of its own", () => {
  const markers = Array.from({ length: SLOTS }, (_, slot) => markerPath(slot, 4));
  expect([markers, INKS.light.colours, INKS.dark.colours].map((each) => new Set(each).size)).toEqual([
    12, 12, 12,
  ]);
});
