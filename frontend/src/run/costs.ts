import type { Cost } from "../api/tables";
import type { Call } from "../api/types";

export const WORD_BYTES = 4;

type Costs = Pick<Call, "cycles" | "random_words" | "self_cycles" | "self_random_words">;

export const inclusive = (call: Costs, cost: Cost) =>
  cost === "cycles" ? call.cycles : call.random_words * WORD_BYTES;
export const exclusive = (call: Costs, cost: Cost) =>
  cost === "cycles" ? call.self_cycles : call.self_random_words * WORD_BYTES;
