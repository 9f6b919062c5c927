import { type Cost, labelOf, type Metric, metricsThat } from "../api/tables";
import type { FigureSpec } from "../figures/model";
import type { SlotOf } from "../figures/palette";
import { plural } from "../lib/format";
import { type Measure, overheadOverUnmasked, ratioTo } from "./analysis";
import { type Arrangement, arrange } from "./arrange";
import { componentFigure, componentsOf } from "./componentFigure";
import { dimensionsOf, isParam, nameOf, metricsIn, positionOf, type Row, varies } from "./dimensions";
import { notesOn } from "./figureParts";
import { lineFigure, type PublishedFor } from "./lineFigure";
import { axesOfTradeoff, tradeoffFigure } from "./tradeoffFigure";

export const VIEWS = {
  scaling: "Scaling",
  ratio: "Ratio to baseline",
  overhead: "Overhead",
  tradeoff: "Trade-off",
  components: "Components",
  trng: "TRNG speed",
} as const;
export type View = keyof typeof VIEWS;

export interface Settings {
  view: View;
  metric: Metric;
  cost: Cost;
  along: string;
  baseline: string;
  panelsBy: string;
  page: number;
  logX: boolean;
  logY: boolean;
  deep: boolean;
  normalised: boolean;
  slotOf: SlotOf;
  published?: PublishedFor;
}

export interface Drawing {
  figure: FigureSpec;
  arrangement: Arrangement;
}

/** What a view can show of these rows. The first is the default. */
export function metricsFor(view: View, rows: Row[]): Metric[] {
  const suitable = metricsThat(({ name, is_of_circuits, randomness }) => {
    // A trade-off has the randomness on its other axis.
    if (view === "tradeoff") return randomness !== null && randomness !== name;
    return !is_of_circuits || view === "scaling" || view === "ratio";
  });
  const present = metricsIn(rows, suitable);
  return present.length ? present : suitable.slice(0, 1);
}

/** Shares, and the numeric parameters that have several values. */
export function axesOf(rows: Row[]): string[] {
  const isAxis = (dimension: string) =>
    varies(rows, dimension) && rows.some((row) => positionOf(row, dimension));
  return ["shares", ...dimensionsOf(rows).filter((dimension) => isParam(dimension) && isAxis(dimension))];
}

const leftOut = (rows: Row[], kept: Row[], why: string) =>
  kept.length < rows.length ? [`Left out: ${plural(rows.length - kept.length, "result")} ${why}.`] : [];

function drawLines(
  rows: Row[],
  settings: Settings,
  quantity: string,
  measure: Measure,
  lacking: string,
): Drawing | null {
  const { along, view } = settings;
  const placed = rows.filter((row) => positionOf(row, along) !== undefined);
  const usable = placed.filter((row) => measure(row) !== undefined);
  if (!usable.length || (view === "trng" && !varies(usable, along))) return null;
  const arrangement = arrange(usable, settings);
  const isRatio = view === "ratio" || view === "overhead";
  const figure = lineFigure(arrangement, { ...settings, quantity, measure, isRatio });
  const unplaced = along === "rng" ? "whose rng has no fixed speed" : `without a number as ${nameOf(along)}`;
  figure.notes.push(...leftOut(rows, placed, unplaced), ...leftOut(placed, usable, lacking));
  return { arrangement, figure };
}

/** Null where the chosen rows have nothing for this view. References may be among the rows filtered out. */
export function draw(chosen: Row[], all: Row[], settings: Settings): Drawing | null {
  const drawing = drawView(chosen, all, settings);
  drawing?.figure.notes.push(...notesOn(settings.metric));
  return drawing;
}

function drawView(chosen: Row[], all: Row[], settings: Settings): Drawing | null {
  const { view, metric, baseline } = settings;
  const name = labelOf(metric);
  if (view === "tradeoff") {
    const usable = chosen.filter(({ point }) => axesOfTradeoff(metric).every((each) => point[each] != null));
    if (!usable.length) return null;
    const arrangement = arrange(usable, { ...settings, along: null });
    const figure = tradeoffFigure(arrangement, settings);
    figure.notes.push(...leftOut(chosen, usable, "without both metrics"));
    return { arrangement, figure };
  }
  if (view === "components") {
    const usable = chosen.filter((row) => componentsOf(row).length);
    if (!usable.length) return null;
    const arrangement = arrange(usable, { along: "shares", panelsBy: "line", page: settings.page });
    const figure = componentFigure(arrangement, settings);
    figure.notes.push(...leftOut(chosen, usable, "without components"));
    return { arrangement, figure };
  }
  if (view === "ratio") {
    const lacking = "without a non-zero baseline for the same work and environment";
    return drawLines(chosen, settings, `${name} / ${baseline}`, ratioTo(baseline, all, metric), lacking);
  }
  if (view === "overhead") {
    const lacking = "without a non-zero run at one share for the same work and environment";
    return drawLines(chosen, settings, `${name} / unmasked`, overheadOverUnmasked(all, metric), lacking);
  }
  return drawLines(chosen, settings, name, ({ point }) => point[metric] ?? undefined, "without this metric");
}
