import * as Plot from "@observablehq/plot";
import type { Component } from "../api/types";
import { tip } from "../figures/lineChart";
import type { FigureSpec } from "../figures/model";
import { colourOf } from "../figures/palette";
import { groupBy, sum, unique } from "../lib/collections";
import { count, percent, words } from "../lib/format";
import { type Cost, METRICS } from "../lib/metrics";
import { flatten } from "./analysis";
import type { Arrangement } from "./arrange";
import type { Row } from "./dimensions";
import { markText, omissionsOf, provenanceOf, rowsOf, titleOf } from "./figureParts";

interface Options {
  cost: Cost;
  deep: boolean;
  normalised: boolean;
}

export const componentsOf = ({ point }: Row) => (point.extra.components ?? []) as Component[];

/** One panel for each line of the arrangement, with a stack of components at each share count. */
export function componentFigure(arrangement: Arrangement, { cost, deep, normalised }: Options): FigureSpec {
  const panels = arrangement.panels.map(({ title, lines }) => ({
    title,
    blocks: lines.flatMap((line) =>
      line.rows.flatMap((row) => {
        const parts = flatten(componentsOf(row), cost, deep);
        const total = sum(parts.map(({ value }) => value));
        return parts.map(({ name, value }) => ({
          name: words(name),
          value,
          total,
          shares: row.point.shares,
          runId: row.point.run_id,
          height: normalised ? (100 * value) / (total || 1) : value,
          text: markText(line, row, "shares", `${words(name)}: ${count(value)} (${percent(value, total)})`),
        }));
      }),
    ),
  }));
  const all = panels.flatMap(({ blocks }) => blocks);
  const names = unique(all.map(({ name }) => name));
  const slotOf = (name: string) => names.indexOf(name) + 1;
  const shares = unique(all.map((block) => block.shares)).sort((one, other) => one - other);
  const top = normalised ? 100 : 1.05 * Math.max(1, ...all.map(({ total }) => total));
  const stack = { x: "shares", y: "height", z: "name", order: names } as const;

  return {
    title: titleOf(`${METRICS[cost].toLowerCase()} by component`, rowsOf(arrangement)),
    panels: panels.map(({ title, blocks }) => ({
      title,
      draw: (ink, _, interactive) => ({
        x: { type: "band", domain: shares, label: "Shares (order + 1)", padding: 0.3 },
        y: {
          domain: [0, top],
          label: normalised ? `${METRICS[cost]}, % of total` : METRICS[cost],
          labelArrow: "none",
          tickFormat: "~s",
          ticks: 6,
          grid: true,
        },
        color: { type: "identity" },
        marks: [
          Plot.barY(blocks, {
            ...stack,
            fill: ({ name }: { name: string }) => colourOf(slotOf(name), ink),
            stroke: ink.paper,
            strokeWidth: 0.6,
            ariaLabel: "text",
          }),
          Plot.frame({ stroke: ink.faint, strokeOpacity: 0.7 }),
          interactive ? tip(blocks, Plot.stackY(stack)) : null,
        ],
      }),
    })),
    legend: names.map((name) => ({ label: name, slot: slotOf(name), shape: "block" })),
    provenance: provenanceOf(arrangement),
    notes: [
      "Components are stacked from the bottom, in the order of the legend.",
      ...omissionsOf(arrangement),
    ],
    table: {
      corner: `${METRICS[cost]}, by shares`,
      columns: shares.map(String),
      groups: panels.map(({ title, blocks }) => ({
        title,
        rows: [...groupBy(blocks, ({ name }) => name)].map(([label, ofName]) => ({
          label,
          slot: slotOf(label),
          shape: "block",
          cells: shares.map((column) => {
            const block = ofName.find((each) => each.shares === column);
            return (
              block && {
                text: normalised ? percent(block.value, block.total) : count(block.value),
                runId: block.runId,
              }
            );
          }),
        })),
      })),
    },
  };
}
