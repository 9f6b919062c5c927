import type { Cost } from "../api/tables";
import { sum } from "../lib/collections";
import type { CallDifference } from "./queries";

export interface Sides {
  base: number;
  head: number;
}

export interface Frame {
  call: CallDifference;
  path: number[];
  left: number;
  width: number;
}

const WORD_BYTES = 4;
const NARROWEST = 0.001;

export function inclusive(call: CallDifference, cost: Cost): Sides {
  return cost === "cycles"
    ? { base: call.base_cycles, head: call.head_cycles }
    : { base: call.base_random_words * WORD_BYTES, head: call.head_random_words * WORD_BYTES };
}

export function exclusive(call: CallDifference, cost: Cost): Sides {
  const own = (side: keyof Sides) =>
    inclusive(call, cost)[side] - sum(call.children.map((child) => inclusive(child, cost)[side]));
  return { base: own("base"), head: own("head") };
}

/** Each function takes the room of its costlier side, so that one which vanished still shows. */
function room(call: CallDifference, cost: Cost): number {
  const { base, head } = exclusive(call, cost);
  return Math.max(base, head) + sum(call.children.map((child) => room(child, cost)));
}

/** The call at `zoom`, and each of its callers, fill the width. */
export function layOut(tree: CallDifference, cost: Cost, zoom: number[]): Frame[] {
  function place(call: CallDifference, path: number[], left: number, width: number, rest: number[]): Frame[] {
    const frame = { call, path, left, width };
    const [next = -1, ...deeper] = rest;
    const chosen = call.children[next];
    if (chosen) return [frame, ...place(chosen, [...path, next], left, width, deeper)];
    const scale = width / (room(call, cost) || 1);
    let edge = left;
    const below = call.children.flatMap((child, index) => {
      const size = room(child, cost) * scale;
      edge += size;
      return size < NARROWEST ? [] : place(child, [...path, index], edge - size, size, []);
    });
    return [frame, ...below];
  }
  return place(tree, [], 0, 1, zoom);
}
