import { expect, test } from "vitest";
import { fitted, peakIn, peaks, scaled, spanIn } from "./zoom";

test("thinning keeps a lone peak of either sign", () => {
  const t = Array.from({ length: 30_001 }, (_, at) => (at === 30_000 ? -90 : at === 777 ? 40 : 1));
  const kept = peaks(t, [0, t.length], 500);
  expect(kept.length).toBeLessThanOrEqual(500);
  expect(kept.filter((peak) => peak.t !== 1)).toEqual([
    { at: 777, t: 40 },
    { at: 30_000, t: -90 },
  ]);
  expect(peakIn([{ t: t.map(() => 50) }, { t }], [700, 30_001])).toBe(30_000);
});

test("a span stays inside the trace", () => {
  expect(fitted([-30, 10], 100)).toEqual([0, 40]);
  expect(fitted([50, 50], 100)).toEqual([44, 56]);
  expect(fitted([0, 3], 5)).toEqual([0, 5]);
  expect(scaled([0, 100], 0.5, 95, 100)).toEqual([50, 100]);
  expect(spanIn("20-60", 100)).toEqual([20, 60]);
  for (const text of [null, "", "x", "0-999999"]) expect(spanIn(text, 100)).toEqual([0, 100]);
});
