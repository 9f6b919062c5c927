import * as Plot from "@observablehq/plot";
import { labelOf, type Metric, metricNamed } from "../api/tables";
import { linePanel } from "../figures/lineChart";
import type { FigureSpec } from "../figures/model";
import type { SlotOf } from "../figures/palette";
import { groupBy } from "../lib/collections";
import { count, plural } from "../lib/format";
import { paretoFront } from "./analysis";
import type { Arrangement } from "./arrange";
import {
  faultNotes,
  legendOf,
  markText,
  omissionsOf,
  provenanceOf,
  rowsOf,
  slotsIn,
  titleOf,
  toSeries,
} from "./figureParts";

interface Options {
  metric: Metric;
  logX: boolean;
  logY: boolean;
  slotOf: SlotOf;
}

export const axesOfTradeoff = (metric: Metric): [Metric, Metric] => [
  metric,
  metricNamed(metric)?.randomness ?? metric,
];

/** A cost against randomness. Each line of the arrangement is one point, and each context has its own front. */
export function tradeoffFigure(arrangement: Arrangement, options: Options): FigureSpec {
  const { logX, logY } = options;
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
  const fits = ({ x, y }: { x: number; y: number }) => (!logX || x > 0) && (!logY || y > 0);
  const all = panels.flatMap(({ places }) => places);
  const shown = all.filter(fits);
  const extent = shown.length ? shown : [{ x: 1, y: 1 }];
  const x = { label: labelOf(randomness), log: logX, values: extent.map((place) => place.x) };
  const y = { label: labelOf(cost), log: logY, values: extent.map((place) => place.y) };

  return {
    title: titleOf(
      `${y.label.charAt(0).toLowerCase()}${y.label.slice(1)} against randomness`,
      rowsOf(arrangement),
    ),
    panels: panels.map(({ title, places, fronts, best }) => {
      const series = places.filter(fits).map((place) => {
        const { line, x, y, runId } = place;
        const facts = [`${labelOf(cost)}: ${count(y)}`, `${labelOf(randomness)}: ${count(x)}`];
        if (best.has(place)) facts.push("on the Pareto front");
        return toSeries(line, slotOf, [
          { x, y, runId, text: markText(line, line.rows[0], "shares", ...facts) },
        ]);
      });
      return linePanel(title, series, x, y, {
        joined: false,
        marked: { fronts },
        underlay: (ink) =>
          fronts.flatMap((front) => [
            Plot.line(front.filter(fits), {
              x: "x",
              y: "y",
              curve: "step-after",
              stroke: ink.text,
              strokeWidth: 1,
            }),
            Plot.dot(front.filter(fits), {
              x: "x",
              y: "y",
              r: 8.5,
              stroke: ink.text,
              fill: ink.paper,
              strokeWidth: 1,
            }),
          ]),
      });
    }),
    legend: legendOf(
      all.map(({ line }) => toSeries(line, slotOf, [])),
      "marker",
    ),
    provenance: provenanceOf(arrangement),
    notes: [
      "Rings mark the Pareto front: nothing else does the same work at less cost and with no more randomness, or the reverse.",
      ...(shown.length < all.length
        ? [`A log axis has no zero, which leaves out ${plural(all.length - shown.length, "point")}.`]
        : []),
      ...faultNotes(arrangement),
      ...omissionsOf(arrangement),
    ],
    table: {
      corner: "Variant",
      columns: [y.label, x.label, "On the front"],
      groups: panels.map(({ title, places, best }) => ({
        title,
        rows: places.map((place) => ({
          label: place.line.label,
          slot: slotOf(place.line.variant),
          cells: [
            { text: count(place.y), runId: place.runId, point: place.line.rows[0].point },
            { text: count(place.x), runId: place.runId },
            best.has(place) ? { text: "yes" } : undefined,
          ],
        })),
      })),
    },
  };
}
