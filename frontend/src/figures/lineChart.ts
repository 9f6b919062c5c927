import * as Plot from "@observablehq/plot";
import type { Point } from "../api/types";
import { groupBy, unique } from "../lib/collections";
import { denseSeries, MOST_MARKERS } from "./dense";
import type { FigurePanel, PanelData } from "./model";
import { colourOf, markerOf } from "./palette";

export interface Mark {
  x: number;
  y: number;
  runId?: number;
  point?: Point;
  /** Says everything about the point, one fact a line. Of thousands, only the one pointed at is asked. */
  text: { toString(): string };
}

export interface Series {
  label: string;
  slot: number;
  dash?: string;
  hollow?: boolean;
  marks: Mark[];
}

export interface Axis {
  label: string;
  log: boolean;
  /** Every value on this axis in any panel, so that the panels share one scale. */
  values: number[];
  /** Puts a tick at each value. */
  discrete?: boolean;
}

function domain({ values, log, discrete }: Axis): [number, number] {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  if (discrete && least < most) return [least, most];
  if (log) return least < most ? [least, most] : [least / 2, most * 2];
  return discrete ? [least - 1, most + 1] : [Math.min(least * 1.05, 0), most * 1.05 || 1];
}

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 4 });
const DIGIT_WIDTH = 8.5;

export const shortNumber = (value: number) => compact.format(value).replace("K", "k");

/** The sparsest round values that still give the axis a few ticks. */
function logTicks(least: number, most: number): number[] | undefined {
  const first = Math.floor(Math.log10(least));
  const decades = Array.from(
    { length: Math.ceil(Math.log10(most)) - first + 1 },
    (_, index) => 10 ** (first + index),
  );
  return [[1], [1, 2, 5], [1, 1.5, 2, 3, 5, 7]]
    .map((steps) => decades.flatMap((decade) => steps.map((step) => step * decade)))
    .map((ticks) => ticks.filter((tick) => tick >= least && tick <= most))
    .find((ticks) => ticks.length >= 4);
}

/** Values that crowd together lose their tick. */
function discreteTicks(axis: Axis, room: number): number[] {
  const place = (value: number) => (axis.log ? Math.log(value) : value);
  const [least, most] = domain(axis);
  const perDigit = ((place(most) - place(least)) * DIGIT_WIDTH) / room;
  const ticks: number[] = [];
  for (const value of unique(axis.values).sort((one, other) => one - other)) {
    const last = ticks.at(-1);
    const needed = perDigit * Math.max(2, String(value).length);
    if (last === undefined || place(value) - place(last) >= needed) ticks.push(value);
  }
  return ticks;
}

function scale(axis: Axis): Plot.ScaleOptions {
  const inset = axis.discrete ? 18 : axis.log ? 12 : 0;
  return { type: axis.log ? "log" : "linear", domain: domain(axis), inset };
}

function axisOptions(axis: Axis, room: number) {
  const ticks = axis.discrete ? discreteTicks(axis, room) : (axis.log && logTicks(...domain(axis))) || 6;
  // Plot would leave some ticks of a log scale without a label if this were a `tickFormat`.
  return {
    ticks,
    text: axis.discrete ? String : shortNumber,
    label: axis.label,
    labelArrow: "none",
  } as const;
}

function symbol(slot: number): Plot.SymbolType {
  return {
    draw(context: CanvasPath, area: number) {
      markerOf(slot, Math.sqrt(area / Math.PI)).forEach(([x, y], index) =>
        index ? context.lineTo(x, y) : context.moveTo(x, y),
      );
      context.closePath();
    },
  };
}

export function tip(data: object[], channels: Plot.TipOptions = { x: "x", y: "y" }): Plot.Markish {
  return Plot.tip(data, Plot.pointer({ ...channels, title: "text", lineWidth: 26, lineHeight: 1.3 }));
}

/** Rings, fronts and a rule are drawn beneath the series. */
type Extras = Pick<PanelData, "rings" | "fronts" | "rule"> & { joined?: boolean };

export type Place = Pick<Mark, "x" | "y">;

const placeOf = ({ x, y }: Place) => ({ x, y });
/** A log axis has no zero. */
export const fitting = <Item extends Place>(places: Item[], logX: boolean, logY: boolean) =>
  places.filter(({ x, y }) => (!logX || x > 0) && (!logY || y > 0));

export function linePanel(title: string, all: Series[], x: Axis, y: Axis, extras: Extras = {}): FigurePanel {
  const { joined = true, rings = [], fronts = [], rule } = extras;
  const shown = <Item extends Place>(places: Item[]) => fitting(places, x.log, y.log);
  const series = all.map((each) => ({ ...each, marks: shown(each.marks) }));
  const points = series.flatMap((line, index) =>
    line.marks.map(({ x, y, runId, text }) => ({ x, y, runId, text, line, index })),
  );
  type Placed = (typeof points)[number];
  const isDense = points.length > MOST_MARKERS;
  return {
    title,
    data: () => ({
      kind: joined ? "lines" : "points",
      x: { label: x.label, log: x.log, discrete: x.discrete },
      y: { label: y.label, log: y.log },
      series: series.map((each) => ({ ...each, marks: each.marks.map(placeOf) })),
      rings: rings.map(placeOf),
      fronts: fronts.map((front) => front.map(placeOf)),
      rule,
    }),
    draw(ink, width, interactive) {
      const colour = ({ line }: Placed) => colourOf(line.slot, ink);
      const [across, up] = [axisOptions(x, width - 92), axisOptions(y, 250)];
      const thin = { x: "x", y: "y", stroke: ink.text, strokeWidth: 1 };
      const lines = () =>
        (joined ? [...groupBy(points, ({ line }) => line.dash)] : []).map(([strokeDasharray, data]) =>
          Plot.line(data, { ...thin, z: "index", stroke: colour, strokeWidth: 1.6, strokeDasharray }),
        );
      const markers = () =>
        Plot.dot(points, {
          x: "x",
          y: "y",
          r: points.length > 80 ? 3.2 : 4.2,
          symbol: { value: ({ line }: Placed) => symbol(line.slot), scale: null },
          fill: (point: Placed) => (point.line.hollow ? "none" : colour(point)),
          stroke: (point: Placed) => (point.line.hollow ? colour(point) : ink.paper),
          strokeWidth: ({ line }: Placed) => (line.hollow ? 1.3 : 0.6),
          ariaLabel: ({ text }: Placed) => String(text),
        });
      return {
        x: scale(x),
        y: scale(y),
        color: { type: "identity" },
        marks: [
          Plot.gridY({ ticks: up.ticks }),
          x.discrete ? null : Plot.gridX({ ticks: across.ticks }),
          Plot.axisX({ ...across, labelAnchor: "center" }),
          Plot.axisY(up),
          Plot.frame({ stroke: ink.faint, strokeOpacity: 0.7 }),
          rule == null ? null : Plot.ruleY([rule], { stroke: ink.text, strokeOpacity: 0.6 }),
          ...fronts.map((front) => Plot.line(shown(front), { ...thin, curve: "step-after" })),
          rings.length ? Plot.dot(shown(rings), { ...thin, r: 8.5 }) : null,
          fronts.length ? Plot.dot(shown(fronts.flat()), { ...thin, r: 8.5, fill: ink.paper }) : null,
          isDense ? denseSeries(series, ink, joined) : [...lines(), markers()],
          interactive ? tip(points) : null,
        ],
      };
    },
  };
}
