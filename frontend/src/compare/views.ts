import { type Cost, COSTS, labelOf, type Metric, metricNamed, metricsThat } from "../api/tables";
import type { FigureSpec } from "../figures/model";
import type { SlotOf } from "../figures/palette";
import { unique } from "../lib/collections";
import { plural } from "../lib/format";
import { baselineIn, dividedBy, type Measure, ownOverhead, type ReferenceOf, unmaskedIn } from "./analysis";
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
import { rowsOf } from "./figureParts";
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

interface Plan {
  needs: Needs;
  layout: Layout;
  figureOf: (arrangement: Arrangement) => FigureSpec;
  referenceOf?: ReferenceOf;
}

interface Quantity {
  measure: Measure;
  /** What a result lacks that has no value of it. */
  needed: string;
  divisor?: string;
  referenceOf?: ReferenceOf;
}

function quantityOf(all: Row[], { view, metric, baseline = "" }: Settings): Quantity {
  if (view === "ratio") {
    const referenceOf = baselineIn(all, baseline, metric);
    const measure = dividedBy(referenceOf, metric);
    return { divisor: baseline, measure, needed: `a non-zero baseline ${ALIKE}`, referenceOf };
  }
  if (view === "overhead") {
    const unmasked = unmaskedIn(all, metric);
    const divided = dividedBy(unmasked, metric);
    return {
      divisor: "unmasked",
      measure: (row) => ownOverhead(row, metric) ?? divided(row),
      needed: `a non-zero run at one share ${ALIKE}`,
      referenceOf: (row) => (ownOverhead(row, metric) === undefined ? unmasked(row) : undefined),
    };
  }
  return { measure: ({ point }) => point[metric] ?? undefined, needed: "this metric" };
}

function planOf(all: Row[], settings: Settings): Plan {
  const { view, metric, along } = settings;
  if (view === "tradeoff") {
    const hasBoth = ({ point }: Row) => axesOfTradeoff(metric).every((each) => point[each] != null);
    return {
      needs: { "without both metrics": hasBoth },
      layout: { ...settings, along: null },
      figureOf: (each) => tradeoffFigure(each, settings),
    };
  }
  if (view === "components") {
    return {
      needs: { "without components": (row) => componentsOf(row).length > 0 },
      layout: { ...settings, along: "shares", panelsBy: "line" },
      figureOf: (each) => componentFigure(each, { ...settings, cost: metric as Cost }),
    };
  }
  const { measure, needed, divisor, referenceOf } = quantityOf(all, settings);
  const unplaced = along === "rng" ? "whose rng has no fixed speed" : `without a number as ${nameOf(along)}`;
  const quantity = divisor ? `${labelOf(metric)} / ${divisor}` : labelOf(metric);
  return {
    needs: {
      [unplaced]: (row) => positionOf(row, along) !== undefined,
      [`without ${needed}`]: (row) => measure(row) !== undefined,
    },
    layout: settings,
    figureOf: (each) => lineFigure(each, { ...settings, quantity, measure, isRatio: !!divisor }),
    referenceOf,
  };
}

/** Null where the chosen rows have nothing for this view. References may be among the rows filtered out. */
export function draw(chosen: Row[], all: Row[], settings: Settings) {
  const { needs, layout, figureOf, referenceOf } = planOf(all, settings);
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
  const sources = rowsOf(arrangement).flatMap((row) => [row, referenceOf?.(row) ?? row]);
  return { arrangement, figure, runIds: unique(sources.map(({ point }) => point.run_id)) };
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
