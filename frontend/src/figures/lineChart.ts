import * as Plot from "@observablehq/plot";
import { groupBy, unique } from "../lib/collections";
import type { FigurePanel } from "./model";
import { colourOf, type Ink, markerOf } from "./palette";

export interface Mark {
  x: number;
  y: number;
  runId?: number;
  /** Says everything about the point, one fact a line. */
  text: string;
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
  if (log) return least < most ? [least / 1.2, most * 1.2] : [least / 2, most * 2];
  return discrete ? [least - 1, most + 1] : [0, most * 1.05 || 1];
}

function scale(axis: Axis, room: number): Plot.ScaleOptions {
  const distinct = unique(axis.values);
  const common = { type: axis.log ? "log" : "linear", domain: domain(axis), label: axis.label } as const;
  if (!axis.discrete) return { ...common, tickFormat: Math.max(...distinct) < 1000 ? "~g" : "~s", ticks: 6 };
  // Values that crowd together lose their tick.
  const place = (value: number) => (axis.log ? Math.log(value) : value);
  const closest = ((place(common.domain[1]) - place(common.domain[0])) * 17) / room;
  const ticks: number[] = [];
  for (const value of distinct.sort((one, other) => one - other)) {
    const last = ticks.at(-1);
    const needed = closest * Math.max(1, String(value).length / 2);
    if (last === undefined || place(value) - place(last) >= needed) ticks.push(value);
  }
  return { ...common, inset: 18, ticks, tickFormat: "~g" };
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

interface Extras {
  joined?: boolean;
  /** Drawn beneath the series. */
  underlay?: (ink: Ink) => Plot.Markish[];
}

export function linePanel(
  title: string,
  series: Series[],
  x: Axis,
  y: Axis,
  extras: Extras = {},
): FigurePanel {
  const points = series.flatMap((line, index) => line.marks.map((mark) => ({ ...mark, line, index })));
  type Placed = (typeof points)[number];
  return {
    title,
    draw(ink, width, interactive) {
      const colour = ({ line }: Placed) => colourOf(line.slot, ink);
      const byDash = extras.joined === false ? [] : [...groupBy(points, ({ line }) => line.dash)];
      return {
        x: { ...scale(x, width - 92), labelAnchor: "center", labelArrow: "none", grid: !x.discrete },
        y: { ...scale(y, 250), labelArrow: "none", grid: true },
        color: { type: "identity" },
        marks: [
          Plot.frame({ stroke: ink.faint, strokeOpacity: 0.7 }),
          ...(extras.underlay?.(ink) ?? []),
          ...byDash.map(([strokeDasharray, data]) =>
            Plot.line(data, {
              x: "x",
              y: "y",
              z: "index",
              stroke: colour,
              strokeWidth: 1.6,
              strokeDasharray,
            }),
          ),
          Plot.dot(points, {
            x: "x",
            y: "y",
            r: points.length > 80 ? 3.2 : 4.2,
            symbol: { value: ({ line }: Placed) => symbol(line.slot), scale: null },
            fill: (point: Placed) => (point.line.hollow ? "none" : colour(point)),
            stroke: (point: Placed) => (point.line.hollow ? colour(point) : ink.paper),
            strokeWidth: ({ line }: Placed) => (line.hollow ? 1.3 : 0.6),
            ariaLabel: "text",
          }),
          interactive ? tip(points) : null,
        ],
      };
    },
  };
}
