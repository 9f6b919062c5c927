import { labelOf, type Metric, metricNamed } from "../api/tables";
import { linePanel } from "../figures/lineChart";
import { cellOf, type FigureSpec } from "../figures/model";
import type { SlotOf } from "../figures/palette";
import { groupBy } from "../lib/collections";
import { count } from "../lib/format";
import { paretoFront } from "./analysis";
import type { Arrangement } from "./arrange";
import { captionOf, extentOf, legendOf, markText, slotsIn, toSeries } from "./figureParts";

interface Options {
  metric: Metric;
  logX: boolean;
  logY: boolean;
  slotOf: SlotOf;
}

const FRONT =
  "Rings mark the Pareto front: nothing else does the same work at less cost and with no more randomness, or the reverse.";

export const axesOfTradeoff = (metric: Metric): [Metric, Metric] => [
  metric,
  metricNamed(metric)?.randomness ?? metric,
];

/** A cost against randomness. Each line of the arrangement is one point, and each context has its own front. */
export function tradeoffFigure(arrangement: Arrangement, options: Options): FigureSpec {
  const [cost, randomness] = axesOfTradeoff(options.metric);
  const slotOf = slotsIn(arrangement, options.slotOf);
  const panels = arrangement.panels.map(({ title, lines }) => {
    const places = lines.map((line) => {
      const { point } = line.rows[0];
      return { line, x: point[randomness] ?? 0, y: point[cost] ?? 0, runId: point.run_id };
    });
    const fronts = [...groupBy(places, ({ line }) => line.context).values()].map(paretoFront);
    return { title, places, fronts, best: new Set(fronts.flat()) };
  });
  const all = panels.flatMap(({ places }) => places);
  const { xs, ys, note: hidden } = extentOf(all, options);
  const x = { label: labelOf(randomness), log: options.logX, values: xs };
  const y = { label: labelOf(cost), log: options.logY, values: ys };
  const drawn = panels.map(({ title, places, fronts, best }) => {
    const series = places.map((place) => {
      const facts = [`${y.label}: ${count(place.y)}`, `${x.label}: ${count(place.x)}`];
      if (best.has(place)) facts.push("on the Pareto front");
      const text = markText(place.line, place.line.rows[0], "shares", ...facts);
      return toSeries(place.line, slotOf, [{ ...place, text }]);
    });
    return { series, panel: linePanel(title, series, x, y, { joined: false, fronts }) };
  });
  return {
    ...captionOf(arrangement, `${y.label} against randomness`, [FRONT, hidden]),
    panels: drawn.map(({ panel }) => panel),
    legend: legendOf(
      drawn.flatMap(({ series }) => series),
      "marker",
    ),
    table: {
      corner: "Variant",
      columns: [y.label, x.label, "On the front"],
      groups: panels.map(({ title, places, best }) => ({
        title,
        rows: places.map((place) => ({
          label: place.line.label,
          slot: slotOf(place.line.code),
          cells: [
            cellOf(count(place.y), place.y, place.line.rows[0].point),
            cellOf(count(place.x), place.x, place.line.rows[0].point),
            best.has(place) ? { text: "yes" } : undefined,
          ],
        })),
      })),
    },
  };
}
