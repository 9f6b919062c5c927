import { type Cost, COSTS, labelOf, type Metric, metricNamed, metricsThat } from "../api/tables";
import type { FigureSpec } from "../figures/model";
import type { SlotOf } from "../figures/palette";
import { plural } from "../lib/format";
import { type Measure, overheadOverUnmasked, ratioTo } from "./analysis";
import { type Arrangement, arrange, type Layout } from "./arrange";
import { componentFigure, componentsOf } from "./componentFigure";
import {
  dimensionsOf,
  isParam,
  nameOf,
  metricsIn,
  positionOf,
  type Row,
  rowsFor,
  varies,
} from "./dimensions";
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
  along: string;
  baseline?: string;
  panelsBy: string;
  page?: number;
  logX: boolean;
  logY: boolean;
  deep?: boolean;
  normalised?: boolean;
  slotOf: SlotOf;
  published?: PublishedFor;
}

/** What a view can show of these rows. The first is the default. */
export function metricsFor(view: View, rows: Row[]): Metric[] {
  if (view === "components") return COSTS;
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

/** What a view needs of a result, by the words for one that lacks it. */
type Needs = Record<string, (row: Row) => boolean>;
const ALIKE = "for the same work and environment";

function planOf(all: Row[], settings: Settings): [Needs, Layout, (arrangement: Arrangement) => FigureSpec] {
  const { view, metric, baseline = "", along } = settings;
  if (view === "tradeoff") {
    const hasBoth = ({ point }: Row) => axesOfTradeoff(metric).every((each) => point[each] != null);
    return [
      { "without both metrics": hasBoth },
      { ...settings, along: null },
      (each) => tradeoffFigure(each, settings),
    ];
  }
  if (view === "components") {
    const needs = { "without components": (row: Row) => componentsOf(row).length > 0 };
    const options = { ...settings, cost: metric as Cost };
    return [
      needs,
      { ...settings, along: "shares", panelsBy: "line" },
      (each) => componentFigure(each, options),
    ];
  }
  const [divisor, measure, needed]: [string, Measure, string] =
    view === "ratio"
      ? [baseline, ratioTo(baseline, all, metric), `a non-zero baseline ${ALIKE}`]
      : view === "overhead"
        ? ["unmasked", overheadOverUnmasked(all, metric), `a non-zero run at one share ${ALIKE}`]
        : ["", ({ point }) => point[metric] ?? undefined, "this metric"];
  const unplaced = along === "rng" ? "whose rng has no fixed speed" : `without a number as ${nameOf(along)}`;
  const needs: Needs = {
    [unplaced]: (row) => positionOf(row, along) !== undefined,
    [`without ${needed}`]: (row) => measure(row) !== undefined,
  };
  const quantity = labelOf(metric) + (divisor && ` / ${divisor}`);
  return [
    needs,
    settings,
    (each) => lineFigure(each, { ...settings, quantity, measure, isRatio: !!divisor }),
  ];
}

/** Null where the chosen rows have nothing for this view. References may be among the rows filtered out. */
export function draw(chosen: Row[], all: Row[], settings: Settings) {
  const [needs, layout, figureOf] = planOf(all, settings);
  const notes: string[] = [];
  let usable = chosen;
  for (const [lacking, isMet] of Object.entries(needs)) {
    const kept = usable.filter(isMet);
    if (kept.length < usable.length)
      notes.push(`Left out: ${plural(usable.length - kept.length, "result")} ${lacking}.`);
    usable = kept;
  }
  if (!usable.length || (settings.view === "trng" && !varies(usable, "rng"))) return null;
  const arrangement = arrange(usable, layout);
  const figure = figureOf(arrangement);
  figure.notes.push(...notes, ...[metricNamed(settings.metric)?.note || []].flat());
  return { arrangement, figure };
}

/** The lines of a metric against shares. Pages other than Compare show some of them. */
export const linesOf = (metric: Metric, rows: Row[], panelsBy: string) =>
  arrange(
    rowsFor(metric, rows).filter(({ point }) => point[metric] != null),
    { along: "shares", panelsBy },
  ).panels.map(({ lines }) => lines);

export function costFigure(metric: Metric, rows: Row[], panelsBy: string, slotOf: SlotOf) {
  const scales = { logX: false, logY: rows.some(({ point }) => point[metric]) };
  const settings = { view: "scaling", along: "shares", metric, panelsBy, slotOf, ...scales } as const;
  return draw(rowsFor(metric, rows), [], settings)?.figure;
}
