import { ranges } from "./format";

/** Proxies refuse much longer request lines. */
const LONGEST = 7500;

/** As the `run` filter takes them, or null if they are too many for a link. */
export function runFilter(ids: readonly number[]): string | null {
  const text = ranges(ids.toSorted((one, other) => one - other)).replaceAll(" ", "");
  return encodeURIComponent(text).length <= LONGEST ? text : null;
}
