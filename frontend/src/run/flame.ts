import type { Cost } from "../api/tables";
import type { Call } from "../api/types";

const WORD_BYTES = 4;
/** Of the whole width. A narrower frame shows once its caller is zoomed into. */
const NARROWEST = 0.002;

type Costs = Pick<Call, "cycles" | "random_words" | "self_cycles" | "self_random_words">;

export const inclusive = (call: Costs, cost: Cost) =>
  cost === "cycles" ? call.cycles : call.random_words * WORD_BYTES;
export const exclusive = (call: Costs, cost: Cost) =>
  cost === "cycles" ? call.self_cycles : call.self_random_words * WORD_BYTES;

export interface Frame {
  call: Call;
  /** The index of each callee on the way from the root. */
  path: number[];
  /** Parts of the whole width. */
  left: number;
  width: number;
}

/** The call at `zoom` and its callers span the width, and its callees divide that by their cost. */
export function layOut(root: Call, cost: Cost, zoom: number[]): Frame[] {
  const frames: Frame[] = [];
  function place(call: Call, path: number[], left: number, width: number): void {
    frames.push({ call, path, left, width });
    const index = path.every((step, depth) => step === zoom[depth]) ? zoom[path.length] : undefined;
    const zoomed = call.children[index ?? -1];
    if (index !== undefined && zoomed) return place(zoomed, [...path, index], 0, 1);
    const unit = width / (inclusive(call, cost) || 1);
    let edge = left;
    call.children.forEach((child, index) => {
      const span = inclusive(child, cost) * unit;
      if (span >= NARROWEST) place(child, [...path, index], edge, span);
      edge += span;
    });
  }
  place(root, [], 0, 1);
  return frames;
}
