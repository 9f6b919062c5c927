import { useState } from "react";
import { useUrlState, useWidth } from "../lib/hooks";
import { layOut } from "./flame";

const ROW_HEIGHT = 24;
const NARROWEST_LABEL = 40;

interface Props<Call> {
  label: string;
  hint: string;
  tree: Call;
  sizeOf: (call: Call) => number;
  /** Given the calls in view. The heat is a percentage of the colour. */
  looks: (shown: Call[]) => (call: Call) => { title: string; heat: number; className?: string };
  describe: (call: Call) => string;
}

/** A flame graph, whose zoom is in the URL. */
export function FlameFrames<Call extends { children: Call[] }>(props: Props<Call>) {
  const { label, hint, tree, sizeOf, looks, describe } = props;
  const url = useUrlState();
  const [pointed, setPointed] = useState<Call | null>(null);
  const [graph, pixels] = useWidth<HTMLDivElement>();
  const frames = layOut(tree, sizeOf, url.search.get("zoom")?.split(".").map(Number) ?? []);
  const lookOf = looks(frames.map(({ call }) => call));
  return (
    <div className="plate">
      <div
        ref={graph}
        className="flame"
        role="group"
        aria-label={label}
        style={{ height: ROW_HEIGHT * (1 + Math.max(...frames.map(({ path }) => path.length))) }}
        onPointerLeave={() => setPointed(null)}
      >
        {frames.map(({ call, path, left, width }) => {
          const { title, heat, className } = lookOf(call);
          const place = { top: path.length * ROW_HEIGHT, left: `${100 * left}%`, width: `${100 * width}%` };
          return (
            <button
              key={path.join(".")}
              type="button"
              className={className}
              aria-label={describe(call)}
              style={{ ...place, ["--heat" as string]: `${Math.round(heat)}%` }}
              onPointerEnter={() => setPointed(call)}
              onFocus={() => setPointed(call)}
              onClick={() => url.update({ zoom: path.join(".") || null })}
            >
              {width * pixels > NARROWEST_LABEL && title}
            </button>
          );
        })}
      </div>
      <p className="flame-readout muted">{pointed ? describe(pointed) : `${hint} Click to zoom.`}</p>
    </div>
  );
}
