import { useEffect, useEffectEvent, useState } from "react";
import type { Bench } from "../api/types";
import type { Carried } from "./carrying";
import { asText } from "./draft";
import type { BenchProps } from "./fields";
import type { Offer } from "./useOffer";

interface Props extends BenchProps {
  replace: (bench: Bench) => void;
  /** The server's answer for this very bench. */
  offer?: Offer;
}

/** Moves the bench to another family or kind, and tells what it could not take along. */
export function useCarrying({ bench, change, replace, offer }: Props) {
  const [move, setMove] = useState<{
    dropped: string[];
    awaitsOffer?: boolean;
    bindings?: Bench["bindings"];
  }>({
    dropped: [],
  });
  if (move.awaitsOffer && offer) {
    const all = Object.entries(bench.bindings ?? {});
    const uncalled = all.filter(([key]) => !Object.hasOwn(offer.defaults, key));
    setMove({
      dropped: [...move.dropped, ...uncalled.map(([key, names]) => `the binding ${key} = ${asText(names)}`)],
      bindings: uncalled.length
        ? Object.fromEntries(all.filter((each) => !uncalled.includes(each)))
        : undefined,
    });
  }
  const applyBindings = useEffectEvent((bindings: Bench["bindings"]) => change({ bindings }));
  useEffect(() => {
    if (move.bindings) applyBindings(move.bindings);
  }, [move]);
  function carry({ bench, dropped }: Carried) {
    replace(bench);
    setMove({ dropped, awaitsOffer: Object.keys(bench.bindings ?? {}).length > 0 });
  }
  return { dropped: move.dropped, carry };
}
