import { type Cost, labelOf } from "../api/tables";
import { FlameFrames } from "../figures/FlameFrames";
import { count } from "../lib/format";
import { Empty } from "../ui/states";
import { exclusive, inclusive, room } from "./difference";
import { change } from "./labels";
import type { CallDifference } from "./queries";

export function DifferenceFlame({ tree, cost }: { tree: CallDifference; cost: Cost }) {
  const total = inclusive(tree, cost);
  if (!total.base && !total.head) return <Empty title="Neither commit drew randomness" />;
  const ownChange = (call: CallDifference) => exclusive(call, cost).head - exclusive(call, cost).base;
  function title(call: CallDifference) {
    const moved = ownChange(call);
    return moved ? `${call.name} ${moved > 0 ? "+" : "−"}${count(Math.abs(moved))}` : call.name;
  }
  function describe(call: CallDifference) {
    const [all, own] = [inclusive(call, cost), exclusive(call, cost)];
    const amounts = `${count(all.base)} to ${count(all.head)} ${labelOf(cost).toLowerCase()}`;
    return `${title(call)}: ${amounts}, ${change(all.base, all.head)}; in its own code ${change(own.base, own.head)}`;
  }
  function looks(shown: CallDifference[]) {
    const largest = Math.max(...shown.map((call) => Math.abs(ownChange(call))));
    return (call: CallDifference) => {
      const moved = ownChange(call);
      const className = moved > 0 ? "rose" : moved < 0 ? "fell" : undefined;
      return { title: title(call), heat: moved && 14 + (34 * Math.abs(moved)) / largest, className };
    };
  }
  return (
    <FlameFrames
      label="Differential flame graph"
      hint="Orange rose and blue fell, in the function's own code. Each is as wide as its costlier side."
      sizeOf={(call) => room(call, cost)}
      {...{ tree, looks, describe }}
    />
  );
}
