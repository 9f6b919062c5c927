import { type Cost, labelOf } from "../api/tables";
import type { Call } from "../api/types";
import { FlameFrames } from "../figures/FlameFrames";
import { count, percent, plural } from "../lib/format";
import { Empty } from "../ui/states";
import { exclusive, inclusive } from "./costs";

export function FlameGraph({ tree, cost }: { tree: Call; cost: Cost }) {
  const total = inclusive(tree, cost);
  if (!total) return <Empty title="This run drew no randomness" />;
  const describe = (call: Call) =>
    `${call.name}: ${count(inclusive(call, cost))} ${labelOf(cost).toLowerCase()} (${percent(inclusive(call, cost), total)}), ` +
    `${count(exclusive(call, cost))} of them its own, in ${plural(call.calls, "call")}`;
  const heatOf = (call: Call) => 6 + (42 * exclusive(call, cost)) / (inclusive(call, cost) || 1);
  return (
    <FlameFrames
      label="Flame graph"
      hint="Callees hang below their caller. A deeper shade spends more in its own code."
      sizeOf={(call) => inclusive(call, cost)}
      looks={() => (call) => ({ title: call.name, heat: heatOf(call) })}
      {...{ tree, describe }}
    />
  );
}
