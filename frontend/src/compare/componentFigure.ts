import * as Plot from "@observablehq/plot";
import { type Cost, labelOf } from "../api/tables";
import type { Component } from "../api/types";
import { shortNumber, tip } from "../figures/lineChart";
import { cellOf, type FigureSpec } from "../figures/model";
import { colourOf, SLOTS } from "../figures/palette";
import { groupBy, sum, unique } from "../lib/collections";
import { count, percent, words } from "../lib/format";
import { flatten } from "./analysis";
import type { Arrangement } from "./arrange";
import type { Row } from "./dimensions";
import { captionOf, markText, rowsOf } from "./figureParts";

interface Options {
  cost: Cost;
  deep?: boolean;
  normalised?: boolean;
}

const SMALLER = "smaller parts";
const STACKED = "Components are stacked from the bottom, in the order of the legend.";
const WIDEST_STEP = 130;

export const componentsOf = ({ point }: Row) => (point.extra.components ?? []) as Component[];

/** One panel for each line of the arrangement, with a stack of components at each share count. */
export function componentFigure(
  arrangement: Arrangement,
  { cost, deep = false, normalised }: Options,
): FigureSpec {
  const partsOf = (row: Row) => [...flatten(componentsOf(row), cost, deep)].filter(([, value]) => value > 0);
  const ranked = [...groupBy(rowsOf(arrangement).flatMap(partsOf), ([name]) => name)]
    .map(([name, parts]) => ({ name, total: sum(parts.map(([, value]) => value)) }))
    .sort((one, other) => other.total - one.total)
    .map(({ name }) => words(name));
  // There are only so many colours, and two components must not share one.
  const names = ranked.length > SLOTS ? [...ranked.slice(0, SLOTS - 1), SMALLER] : ranked;
  const shownAs = ([name]: [string, number]) => (names.includes(words(name)) ? words(name) : SMALLER);
  const panels = arrangement.panels.map(({ title, lines }) => ({
    title,
    blocks: lines.flatMap((line) =>
      line.rows.flatMap((row) => {
        const parts = [...groupBy(partsOf(row), shownAs)].map(([name, same]) => ({
          name,
          value: sum(same.map(([, value]) => value)),
        }));
        const total = sum(parts.map(({ value }) => value));
        return parts.map(({ name, value }) => ({
          name,
          value,
          total,
          shares: row.point.shares,
          runId: row.point.run_id,
          point: row.point,
          height: normalised ? (100 * value) / (total || 1) : value,
          text: markText(line, row, "shares", `${name}: ${count(value)} (${percent(value, total)})`),
        }));
      }),
    ),
  }));
  const all = panels.flatMap(({ blocks }) => blocks);

  const namesIn = (blocks: typeof all) => names.filter((each) => blocks.some(({ name }) => name === each));
  const slotOf = (name: string) => names.indexOf(name) + 1;
  const shares = unique(all.map((block) => block.shares)).sort((one, other) => one - other);
  const top = normalised ? 100 : 1.05 * Math.max(1, ...all.map(({ total }) => total));
  const height = normalised ? `${labelOf(cost)}, % of total` : labelOf(cost);
  const stack = { x: "shares", y: "height", z: "name", order: names } as const;

  return {
    ...captionOf(arrangement, `${labelOf(cost)} by component`, [STACKED]),
    panels: panels.map(({ title, blocks }) => ({
      title,
      data: () => ({
        kind: "stacks",
        x: { label: "Shares (order + 1)", discrete: true },
        y: { label: height },
        series: namesIn(blocks).map((label) => ({
          label,
          slot: slotOf(label),
          marks: blocks
            .filter(({ name }) => name === label)
            .map(({ shares, height }) => ({ x: shares, y: height })),
        })),
      }),
      draw: (ink, width, interactive) => ({
        x: {
          type: "band",
          domain: shares,
          label: "Shares (order + 1)",
          padding: 0.3,
          inset: Math.max(0, (width - WIDEST_STEP * (shares.length + 1)) / 2),
        },
        y: {
          domain: [0, top],
          label: height,
          labelArrow: "none",
          tickFormat: shortNumber,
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
    table: {
      corner: `${labelOf(cost)}, by shares`,
      columns: shares.map(String),
      groups: panels.map(({ title, blocks }) => ({
        title,
        rows: namesIn(blocks).map((label) => ({
          label,
          slot: slotOf(label),
          shape: "block",
          cells: shares.map((column) => {
            const block = blocks.find((each) => each.name === label && each.shares === column);
            if (!block) return undefined;
            const text = normalised ? percent(block.value, block.total) : count(block.value);
            return cellOf(text, block.height, block.point);
          }),
        })),
      })),
    },
  };
}
