import type { Cost, Metric } from "../api/tables";
import type { Component } from "../api/types";
import type { Place } from "../figures/lineChart";
import { groupBy, unique } from "../lib/collections";
import { SUBJECT, subjectsOf } from "./arrange";
import { describe, dimensionsOf, keyIn, type Row, sortedGroups, varies } from "./dimensions";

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

/** On the straight line between its neighbouring places. */
function heightAt(line: readonly Place[], x: number): number | undefined {
  const index = line.findIndex((place) => place.x >= x);
  const [left, right] = [line[index - 1], line[index]];
  if (right?.x === x) return right.y;
  return left && right && left.y + ((x - left.x) / (right.x - left.x)) * (right.y - left.y);
}

/** Where two lines change order. Each is sorted by x, and they need not have the same values of it. */
export function crossings(first: readonly Place[], second: readonly Place[]): Crossing[] {
  const gaps = unique([...first, ...second].map(({ x }) => x))
    .sort((one, other) => one - other)
    .flatMap((x) => {
      const [y, rival] = [heightAt(first, x), heightAt(second, x)];
      return y === undefined || rival === undefined ? [] : [{ x, y, gap: y - rival }];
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
/** The row that a view divides this one by. */
export type ReferenceOf = (row: Row) => Row | undefined;

/** The newest reference that agrees with a row in all dimensions but `ignored`, unless its value is zero. */
function matching(references: Row[], ignored: string[], metric: Metric): ReferenceOf {
  const matched = dimensionsOf(references).filter((dimension) => !ignored.includes(dimension));
  const oldestFirst = references.toSorted((one, other) => one.point.run_id - other.point.run_id);
  const byKey = new Map(oldestFirst.map((row) => [keyIn(row, matched), row]));
  return (row) => {
    const reference = byKey.get(keyIn(row, matched));
    return reference?.point[metric] ? reference : undefined;
  };
}

export const dividedBy =
  (referenceOf: ReferenceOf, metric: Metric): Measure =>
  (row) => {
    const [value, reference] = [row.point[metric], referenceOf(row)?.point[metric]];
    return value != null && reference ? value / reference : undefined;
  };

/** A value of one of these may be the baseline, as a subject may. */
const COMPARABLE = ["profile", "toolchain", "flags", "rng", "model"];
const comparableIn = (rows: Row[]) => COMPARABLE.filter((each) => varies(rows, each));
const phrasesOf = (rows: Row[], dimension: string) =>
  sortedGroups(rows, [dimension]).flatMap(([row]) => describe(row, [dimension]) || []);

export const baselinesOf = (rows: Row[]) =>
  unique([...subjectsOf(rows), ...comparableIn(rows).flatMap((each) => phrasesOf(rows, each))]);

export function baselineIn(rows: Row[], baseline: string, metric: Metric): ReferenceOf {
  const ofSubject = rows.filter(({ point }) => point.labels.subject === baseline);
  const dimension = ofSubject.length
    ? undefined
    : comparableIn(rows).find((each) => phrasesOf(rows, each).includes(baseline));
  if (!dimension) return matching(ofSubject, SUBJECT, metric);
  return matching(
    rows.filter((row) => describe(row, [dimension]) === baseline),
    [dimension],
    metric,
  );
}

/** The subject that the most of these rows can be divided by. A lone one is set against itself elsewhere. */
export function likeliestBaseline(rows: Row[], metric: Metric): string | undefined {
  const [setting] = SUBJECT.some((each) => varies(rows, each)) ? [] : comparableIn(rows);
  if (setting) return phrasesOf(rows, setting)[0];
  const settings = dimensionsOf(rows).filter((each) => !SUBJECT.includes(each) && varies(rows, each));
  const served = new Map(subjectsOf(rows).map((subject) => [subject, 0]));
  for (const alike of groupBy(rows, (row) => keyIn(row, settings)).values()) {
    for (const { labels } of alike.map(({ point }) => point).filter((point) => point[metric]))
      served.set(labels.subject, (served.get(labels.subject) ?? 0) + alike.length);
  }
  return [...served].sort(([, one], [, other]) => other - one)[0]?.[0];
}

/** The same variant at one share, with the same bindings if that was run. */
export function unmaskedIn(rows: Row[], metric: Metric): ReferenceOf {
  const unmasked = rows.filter(({ point }) => point.shares === 1);
  const exact = matching(unmasked, ["shares"], metric);
  const loose = matching(unmasked, ["shares", "bindings"], metric);
  return (row) => exact(row) ?? loose(row);
}

/** A KEM's result brings its own. */
export const ownOverhead = ({ point }: Row, metric: Metric) =>
  (metric === "cycles" ? (point.extra.overhead as number | null | undefined) : null) ?? undefined;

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
