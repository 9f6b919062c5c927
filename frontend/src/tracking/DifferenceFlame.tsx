import { useState } from "react";
import { type Cost, labelOf } from "../api/tables";
import { count } from "../lib/format";
import { useUrlState } from "../lib/hooks";
import { Empty } from "../ui/states";
import { exclusive, inclusive, layOut } from "./difference";
import { change } from "./labels";
import type { CallDifference } from "./queries";

const ROW_HEIGHT = 24;

export function DifferenceFlame({ tree, cost }: { tree: CallDifference; cost: Cost }) {
  const url = useUrlState();
  const [pointed, setPointed] = useState<CallDifference | null>(null);
  const total = inclusive(tree, cost);
  if (!total.base && !total.head) return <Empty title="Neither commit drew randomness" />;
  const frames = layOut(tree, cost, url.search.get("zoom")?.split(".").map(Number) ?? []);
  const ownChange = (call: CallDifference) => exclusive(call, cost).head - exclusive(call, cost).base;
  const largest = Math.max(...frames.map(({ call }) => Math.abs(ownChange(call))));
  function title(call: CallDifference) {
    const moved = ownChange(call);
    return moved ? `${call.name} ${moved > 0 ? "+" : "−"}${count(Math.abs(moved))}` : call.name;
  }
  function describe(call: CallDifference) {
    const [all, own] = [inclusive(call, cost), exclusive(call, cost)];
    const amounts = `${count(all.base)} to ${count(all.head)} ${labelOf(cost).toLowerCase()}`;
    return `${title(call)}: ${amounts}, ${change(all.base, all.head)}; in its own code ${change(own.base, own.head)}`;
  }
  return (
    <div className="plate">
      <div
        className="flame"
        role="group"
        aria-label="Differential flame graph"
        style={{ height: ROW_HEIGHT * (1 + Math.max(...frames.map(({ path }) => path.length))) }}
        onPointerLeave={() => setPointed(null)}
      >
        {frames.map(({ call, path, left, width }) => {
          const moved = ownChange(call);
          return (
            <button
              key={path.join(".")}
              type="button"
              className={moved > 0 ? "rose" : moved < 0 ? "fell" : undefined}
              aria-label={describe(call)}
              style={{
                top: path.length * ROW_HEIGHT,
                left: `${100 * left}%`,
                width: `${100 * width}%`,
                ["--heat" as string]: `${moved && Math.round(14 + (34 * Math.abs(moved)) / largest)}%`,
              }}
              onPointerEnter={() => setPointed(call)}
              onFocus={() => setPointed(call)}
              onClick={() => url.update({ zoom: path.join(".") || null })}
            >
              {width > 0.02 && title(call)}
            </button>
          );
        })}
      </div>
      <p className="flame-readout muted">
        {pointed
          ? describe(pointed)
          : "Orange rose and blue fell, in the function's own code. Each is as wide as its costlier side. Click to zoom."}
      </p>
    </div>
  );
}
