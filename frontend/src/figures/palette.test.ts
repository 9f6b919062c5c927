import { expect, test } from "vitest";
import type { Catalogue } from "../api/types";
import { INKS, markerPath, SLOTS, variantSlots } from "./palette";

test("variants that share a family differ, whichever family named them first", () => {
  const family = (...names: string[]) => ({ variants: Object.fromEntries(names.map((name) => [name, {}])) });
  const families = { x: family("a", "b", "tuned"), y: family("c", "a"), z: family("c", "b") };
  const slotOf = variantSlots({ families } as unknown as Catalogue);
  expect(["tuned", "a", "b", "c"].map(slotOf)).toEqual([0, 1, 2, 3]);
  expect(slotOf("bench_mine")).toBeGreaterThan(0);
});

test("every slot has a marker and, in each theme, a colour of its own", () => {
  const markers = Array.from({ length: SLOTS }, (_, slot) => markerPath(slot, 4));
  expect([markers, INKS.light.colours, INKS.dark.colours].map((each) => new Set(each).size)).toEqual([
    12, 12, 12,
  ]);
});
