import { type Metric, metricNamed } from "../api/tables";
import type { Plot, Point } from "../api/types";
import { groupBy, type NonEmpty, unique } from "../lib/collections";

type Value = Plot["dimensions"][number]["values"][number] & { rank: number };

/** A result with its value in each dimension. A dimension is anything that can change a number. */
export interface Row {
  point: Point;
  at: Record<string, string>;
  /** The same for all rows of a plot: by dimension, what the server says of each value. */
  values: Map<string, Map<string, Value>>;
  /** Also the same for all: what a figure must say of the runs that have not finished. */
  pendingNote: string;
}

const PARAM = "param.";

export function toRows(plot: Plot | undefined): Row[] {
  const values = new Map(
    plot?.dimensions.map(({ name, values }) => [
      name,
      new Map(values.map((value, rank) => [value.text, { ...value, rank }])),
    ]),
  );
  return (
    plot?.points.map((point) => ({ point, at: point.labels.at, values, pendingNote: plot.pending.note })) ??
    []
  );
}

/** Those that have the metric, or whose target gives it. */
export function rowsFor(metric: Metric, rows: Row[]): Row[] {
  const entry = metricNamed(metric);
  const chosen = rows.filter(({ point }) => point[metric] != null || entry?.targets.includes(point.target));
  return entry?.ignores_toolchain
    ? chosen.map((row) => ({ ...row, at: { ...row.at, toolchain: "" } }))
    : chosen;
}

/** Those of `metrics` that some row has a number for. */
export const metricsIn = (rows: Row[], metrics: Metric[]) =>
  metrics.filter((metric) => rows.some(({ point }) => point[metric] != null));

export const valueIn = (row: Row, dimension: string) => row.at[dimension] ?? "";
const lookUp = (row: Row, dimension: string) => row.values.get(dimension)?.get(valueIn(row, dimension));
export const positionOf = (row: Row, along: string) => lookUp(row, along)?.position ?? undefined;
export const keyIn = (row: Row, dimensions: string[]) =>
  dimensions.reduce((key, each) => `${key}${valueIn(row, each)}\n`, "");
export const isParam = (dimension: string) => dimension.startsWith(PARAM);
export const nameOf = (dimension: string) => (isParam(dimension) ? dimension.slice(PARAM.length) : dimension);
export const dimensionsOf = (rows: Row[]) => [...(rows[0]?.values.keys() ?? [])];

/** The rows that agree in these dimensions, in the server's order of the values. */
export function sortedGroups(rows: Row[], dimensions: string[]): NonEmpty<Row>[] {
  const rank = (row: Row, dimension: string) => lookUp(row, dimension)?.rank ?? 0;
  return [...groupBy(rows, (row) => keyIn(row, dimensions)).values()].sort(([one], [other]) =>
    dimensions.reduce((order, each) => order || rank(one, each) - rank(other, each), 0),
  );
}

export function valuesOf(rows: Row[], dimension: string): string[] {
  const rank = (value: string) => rows[0]?.values.get(dimension)?.get(value)?.rank ?? 0;
  return unique(rows.map((row) => valueIn(row, dimension))).sort((one, other) => rank(one) - rank(other));
}

export function varies(rows: Row[], dimension: string): boolean {
  const [first] = rows;
  // Most dimensions have one value in the whole plot.
  if (!first || first.values.get(dimension)?.size === 1) return false;
  return rows.some((row) => valueIn(row, dimension) !== valueIn(first, dimension));
}

export const describe = (row: Row, dimensions: string[]) =>
  dimensions.flatMap((each) => lookUp(row, each)?.phrase || []).join(" · ");

/** The values that the URL allows in a dimension, or null for all. */
export function chosenIn(search: URLSearchParams, dimension: string): string[] | null {
  return search.has(dimension) ? search.getAll(dimension).filter((value) => value !== NOTHING) : null;
}

/** In a URL, the filter that nothing passes. An empty value cannot mean that, since it is a value. */
const NOTHING = "~";
export const inUrl = (chosen: string[] | null) => (chosen?.length === 0 ? NOTHING : chosen);

export function filterRows(rows: Row[], search: URLSearchParams): Row[] {
  const filters = dimensionsOf(rows).flatMap((dimension) => {
    const chosen = chosenIn(search, dimension);
    return chosen ? [{ dimension, allowed: new Set(chosen) }] : [];
  });
  return rows.filter((row) =>
    filters.every(({ dimension, allowed }) => allowed.has(valueIn(row, dimension))),
  );
}
