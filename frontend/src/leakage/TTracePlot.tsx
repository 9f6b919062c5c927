import * as Plot from "@observablehq/plot";
import { type KeyboardEvent, type PointerEvent, useLayoutEffect, useRef, useState } from "react";
import { INKS } from "../figures/palette";
import { count } from "../lib/format";
import { useWidth } from "../lib/hooks";
import { useTheme } from "../lib/theme";
import type { TTrace } from "./model";
import { fitted, peakIn, peaks, type Span } from "./zoom";

const MARGINS = { marginLeft: 56, marginRight: 72, marginTop: 8, marginBottom: 38 };
const LANE_HEIGHT = 76;
/** In pixels: a shorter drag is a click, which takes the peak this near. */
const CLICK_REACH = 4;

interface Props {
  trace: TTrace;
  /** Of the horizontal axis. */
  label: string;
  span: Span;
  point: number;
  onZoom: (span: Span) => void;
  onPick: (point: number) => void;
}

/** One lane for each curve. A drag zooms, and a click or an arrow key picks a point. */
export function TTracePlot({ trace, label, span: [from, to], point, onZoom, onPick }: Props) {
  const { curves, stride, threshold } = trace;
  const [holder, width] = useWidth<HTMLDivElement>();
  const canvas = useRef<HTMLDivElement>(null);
  const [drag, setDrag] = useState<Span | null>(null);
  const ink = INKS[useTheme()];
  const inner = Math.max(1, width - MARGINS.marginLeft - MARGINS.marginRight);
  const height = LANE_HEIGHT * curves.length + MARGINS.marginTop + MARGINS.marginBottom;

  useLayoutEffect(() => {
    if (!width) return;
    const bars = curves.flatMap(({ name, t }) =>
      peaks(t, [from, to], inner / 2).map((peak) => ({ name, ...peak })),
    );
    const top = bars.reduce((most, { t }) => Math.max(most, Math.abs(t)), 2 * threshold);
    const drawn = (leaks: boolean) =>
      Plot.ruleX(
        bars.filter(({ t }) => t && Math.abs(t) > threshold === leaks),
        {
          ...{ x: ({ at }: { at: number }) => at * stride, y1: 0, y2: "t", fy: "name" },
          stroke: leaks ? "var(--bad)" : ink.faint,
          strokeWidth: Math.max(1.5, Math.min(8, inner / (to - from) / 2)),
        },
      );
    const svg = Plot.plot({
      ...{ width, height, ...MARGINS },
      style: { color: ink.text, background: "none", fontSize: "11px" },
      x: {
        domain: [(from - 0.5) * stride, (to - 0.5) * stride],
        label,
        ticks: Math.min(inner / 110, (to - from) * stride),
      },
      // Linear up to the threshold and logarithmic beyond, so that both it and the largest peak show.
      y: {
        type: "symlog",
        constant: threshold,
        domain: [-top, top],
        ticks: [-top, 0, top],
        tickFormat: count,
        label: null,
        inset: 7,
      },
      fy: { domain: curves.map(({ name }) => name), label: null, padding: 0.08 },
      marks: [
        Plot.frame({ stroke: ink.faint, strokeOpacity: 0.4 }),
        Plot.ruleY([-threshold, threshold], { stroke: ink.text, strokeOpacity: 0.6, strokeDasharray: "3 3" }),
        drawn(false),
        drawn(true),
      ],
    });
    svg.setAttribute("aria-hidden", "true");
    canvas.current?.append(svg);
    return () => svg.remove();
  }, [curves, from, to, stride, threshold, width, height, inner, ink, label]);

  const pixelOf = ({ clientX, currentTarget }: PointerEvent) =>
    clientX - currentTarget.getBoundingClientRect().left;
  const pointAt = (pixel: number) =>
    Math.max(from, Math.min(to - 1, from + Math.floor(((pixel - MARGINS.marginLeft) / inner) * (to - from))));

  function release([start, end]: Span) {
    const [left, right] = [Math.min(start, end), Math.max(start, end)];
    const near: Span = [pointAt(left - CLICK_REACH), pointAt(right + CLICK_REACH) + 1];
    if (right - left > CLICK_REACH) onZoom([pointAt(left), pointAt(right) + 1]);
    else onPick(peakIn(curves, near));
  }

  function step(event: KeyboardEvent) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const next = point + (by ?? 0);
    if (!by || next < 0 || next >= trace.addresses.length) return;
    event.preventDefault();
    onPick(next);
    if (next < from || next >= to) onZoom(fitted([from + by, to + by], trace.addresses.length));
  }

  return (
    <div
      ref={holder}
      className="t-trace"
      style={{ height }}
      role="slider"
      tabIndex={0}
      aria-label="t-values over the call"
      aria-valuemin={0}
      aria-valuemax={(trace.addresses.length - 1) * stride}
      aria-valuenow={point * stride}
      onKeyDown={step}
      onPointerDown={(event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        setDrag([pixelOf(event), pixelOf(event)]);
      }}
      onPointerMove={(event) => drag && setDrag([drag[0], pixelOf(event)])}
      onPointerCancel={() => setDrag(null)}
      onPointerUp={() => {
        if (drag) release(drag);
        setDrag(null);
      }}
    >
      <div ref={canvas} />
      {point >= from && point < to && (
        <i
          className="cursor"
          style={{ left: MARGINS.marginLeft + ((point - from + 0.5) / (to - from)) * inner }}
        />
      )}
      {drag && (
        <i className="brush" style={{ left: Math.min(...drag), width: Math.abs(drag[1] - drag[0]) }} />
      )}
    </div>
  );
}
