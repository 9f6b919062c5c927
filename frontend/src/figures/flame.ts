/** Of the whole width. A narrower frame shows once its caller is zoomed into. */
const NARROWEST = 0.002;

export interface Frame<Call> {
  call: Call;
  /** The index of each callee on the way from the root. */
  path: number[];
  /** Parts of the whole width. */
  left: number;
  width: number;
}

/** The call at `zoom` and its callers span the width, and its callees divide that by their size. */
export function layOut<Call extends { children: Call[] }>(
  root: Call,
  sizeOf: (call: Call) => number,
  zoom: number[],
): Frame<Call>[] {
  const frames: Frame<Call>[] = [];
  function place(call: Call, path: number[], left: number, width: number): void {
    frames.push({ call, path, left, width });
    const index = path.every((step, depth) => step === zoom[depth]) ? zoom[path.length] : undefined;
    const zoomed = call.children[index ?? -1];
    if (index !== undefined && zoomed) return place(zoomed, [...path, index], 0, 1);
    const unit = width / (sizeOf(call) || 1);
    let edge = left;
    call.children.forEach((child, index) => {
      const span = sizeOf(child) * unit;
      if (span >= NARROWEST) place(child, [...path, index], edge, span);
      edge += span;
    });
  }
  place(root, [], 0, 1);
  return frames;
}
