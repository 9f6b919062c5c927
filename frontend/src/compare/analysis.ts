import type { Cost, Metric } from "../api/tables";
import type { Component } from "../api/types";
import type { Place } from "../figures/lineChart";
import { SUBJECT } from "./arrange";
import { dimensionsOf, keyIn, type Row } from "./dimensions";

/** The places that no other beats, from left to right. Equal places are on it together. */
export function paretoFront<Item extends Place>(places: readonly Item[]): Item[] {
  const front: Item[] = [];
  for (const place of places.toSorted((one, other) => one.x - other.x || one.y - other.y)) {
    const last = front.at(-1);
    if (!last || place.y < last.y || (place.x === last.x && place.y === last.y)) front.push(place);
  }
  return front;
}

export interface Crossing extends Place {
  /** The neighbouring runs that the crossing is interpolated between. */
  between: [number, number];
  /** Whether the first line is the lower one after it. */
  firstWins: boolean;
}

/** Where two lines, each sorted by x, change order. */
export function crossings(first: readonly Place[], second: readonly Place[]): Crossing[] {
  const gaps = first.flatMap(({ x, y }) => {
    const rival = second.find((place) => place.x === x);
    return rival ? [{ x, y, gap: y - rival.y }] : [];
  });
  const found: Crossing[] = [];
  let lead = 0;
  gaps.forEach((right, index) => {
    const left = gaps[index - 1];
    if (left && lead * right.gap < 0) {
      const part = left.gap / (left.gap - right.gap);
      found.push({
        x: left.x + part * (right.x - left.x),
        y: left.y + part * (right.y - left.y),
        between: [left.x, right.x],
        firstWins: right.gap < 0,
      });
    }
    lead = Math.sign(right.gap) || lead;
  });
  return found;
}

export type Measure = (row: Row) => number | undefined;

/** Divides by the reference that agrees with a row in all dimensions but `ignored`. */
function relativeTo(references: Row[], ignored: string[], metric: Metric): Measure {
  const matched = dimensionsOf(references).filter((dimension) => !ignored.includes(dimension));
  const oldestFirst = references.toSorted((one, other) => one.point.run_id - other.point.run_id);
  const values = new Map(oldestFirst.map((row) => [keyIn(row, matched), row.point[metric]]));
  return (row) => {
    const [value, reference] = [row.point[metric], values.get(keyIn(row, matched))];
    return value != null && reference ? value / reference : undefined;
  };
}

export function ratioTo(subject: string, rows: Row[], metric: Metric): Measure {
  return relativeTo(
    rows.filter(({ point }) => point.labels.subject === subject),
    SUBJECT,
    metric,
  );
}

/** Over the same variant at one share, with the same bindings if that was run. A KEM's result brings its own. */
export function overheadOverUnmasked(rows: Row[], metric: Metric): Measure {
  const unmasked = rows.filter(({ point }) => point.shares === 1);
  const exact = relativeTo(unmasked, ["shares"], metric);
  const loose = relativeTo(unmasked, ["shares", "bindings"], metric);
  const own = ({ point }: Row) =>
    metric === "cycles" ? (point.extra.overhead as number | null | undefined) : null;
  return (row) => own(row) ?? exact(row) ?? loose(row);
}

/**
 * The top components, or else the innermost ones, gathered by name wherever they were called.
 * What a component spends outside its parts keeps its name. Either way they add up to the whole.
 */
export function flatten(components: Component[], cost: Cost, deep: boolean): Map<string, number> {
  const costs = new Map<string, number>();
  function add(component: Component, outer?: string): void {
    const name = component.name === "other" ? (outer ?? component.name) : component.name;
    if (deep && component.parts.length) component.parts.forEach((part) => add(part, name));
    else costs.set(name, (costs.get(name) ?? 0) + component[cost]);
  }
  components.forEach((component) => add(component));
  return costs;
}
