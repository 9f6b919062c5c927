/** From a point up to, but not including, another. */
export type Span = readonly [number, number];

const NARROWEST = 12;

/** Keeps the span's width where it can, and moves it inside the trace. */
export function fitted([from, to]: Span, length: number): Span {
  const width = Math.min(length, Math.max(NARROWEST, Math.round(to - from)));
  const start = Math.max(0, Math.min(length - width, Math.round((from + to - width) / 2)));
  return [start, start + width];
}

export function scaled([from, to]: Span, factor: number, centre: number, length: number): Span {
  const half = ((to - from) * factor) / 2;
  return fitted([centre - half, centre + half], length);
}

export function spanIn(text: string | null, length: number): Span {
  const [, from, to] = /^(\d{1,9})-(\d{1,9})$/.exec(text ?? "") ?? [];
  return from && to ? fitted([Number(from), Number(to)], length) : [0, length];
}

/** The point of the span at which some curve is largest in size. */
export function peakIn(curves: readonly { t: readonly number[] }[], [from, to]: Span): number {
  let [best, size] = [from, -1];
  for (const { t } of curves) {
    for (let at = from; at < to; at++) {
      const here = Math.abs(t[at] ?? 0);
      if (here > size) [best, size] = [at, here];
    }
  }
  return best;
}

/** The span in at most `count` stretches, each with its peak, so that thinning hides no leak. */
export function peaks(t: readonly number[], [from, to]: Span, count: number): { at: number; t: number }[] {
  const step = Math.ceil((to - from) / count);
  return Array.from({ length: Math.ceil((to - from) / step) }, (_, index) => {
    const at = peakIn([{ t }], [from + index * step, Math.min(to, from + (index + 1) * step)]);
    return { at, t: t[at] ?? 0 };
  });
}
