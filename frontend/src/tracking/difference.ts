import type { Cost } from "../api/tables";
import { sum } from "../lib/collections";
import { WORD_BYTES } from "../run/costs";
import type { CallDifference } from "./queries";

export interface Sides {
  base: number;
  head: number;
}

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
export function room(call: CallDifference, cost: Cost): number {
  const { base, head } = exclusive(call, cost);
  return Math.max(base, head) + sum(call.children.map((child) => room(child, cost)));
}
