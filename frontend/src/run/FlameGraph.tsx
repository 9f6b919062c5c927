import { useState } from "react";
import { type Cost, labelOf } from "../api/tables";
import type { Call } from "../api/types";
import { count, percent, plural } from "../lib/format";
import { useUrlState, useWidth } from "../lib/hooks";
import { Empty } from "../ui/states";
import { exclusive, inclusive, layOut } from "./flame";

const ROW_HEIGHT = 24;
const NARROWEST_LABEL = 40;

export function FlameGraph({ tree, cost }: { tree: Call; cost: Cost }) {
  const url = useUrlState();
  const [pointed, setPointed] = useState<Call | null>(null);
  const [graph, pixels] = useWidth<HTMLDivElement>();
  const total = inclusive(tree, cost);
  if (!total) return <Empty title="This run drew no randomness" />;
  const frames = layOut(tree, cost, url.search.get("zoom")?.split(".").map(Number) ?? []);
  const describe = (call: Call) =>
    `${call.name}: ${count(inclusive(call, cost))} ${labelOf(cost).toLowerCase()} (${percent(inclusive(call, cost), total)}), ` +
    `${count(exclusive(call, cost))} of them its own, in ${plural(call.calls, "call")}`;
  return (
    <div className="plate">
      <div
        ref={graph}
        className="flame"
        role="group"
        aria-label="Flame graph"
        style={{ height: ROW_HEIGHT * (1 + Math.max(...frames.map(({ path }) => path.length))) }}
        onPointerLeave={() => setPointed(null)}
      >
        {frames.map(({ call, path, left, width }) => (
          <button
            key={path.join(".")}
            type="button"
            aria-label={describe(call)}
            style={{
              top: path.length * ROW_HEIGHT,
              left: `${100 * left}%`,
              width: `${100 * width}%`,
              ["--heat" as string]: `${Math.round(6 + (42 * exclusive(call, cost)) / (inclusive(call, cost) || 1))}%`,
            }}
            onPointerEnter={() => setPointed(call)}
            onFocus={() => setPointed(call)}
            onClick={() => url.update({ zoom: path.join(".") || null })}
          >
            {width * pixels > NARROWEST_LABEL && call.name}
          </button>
        ))}
      </div>
      <p className="flame-readout muted">
        {pointed
          ? describe(pointed)
          : "Callees hang below their caller. A deeper shade spends more in its own code. Click to zoom."}
      </p>
    </div>
  );
}
