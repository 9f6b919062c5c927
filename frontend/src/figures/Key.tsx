import { useMemo } from "react";
import { useCatalogue } from "../api/queries";
import { useTheme } from "../lib/theme";
import type { LegendEntry } from "./model";
import { colourOf, INKS, markerPath, type SlotOf, variantSlots } from "./palette";

export function useVariantSlots(): SlotOf {
  const slots = useCatalogue().data?.slots;
  return useMemo(() => variantSlots(slots), [slots]);
}

/** The colour and marker of a series. */
export function Key({ slot, shape, dash, hollow }: Omit<LegendEntry, "label">) {
  const ink = INKS[useTheme()];
  const colour = colourOf(slot, ink);
  const half = shape === "line" ? 17 : 7;
  return (
    <svg className="key" width={2 * half} height={14} viewBox={`${-half} -7 ${2 * half} 14`} aria-hidden>
      {shape === "line" && (
        <path d="M-16,0H16" stroke={colour} strokeWidth={1.6} strokeDasharray={dash} strokeLinecap="round" />
      )}
      <path
        d={shape === "block" ? "M-5,-5h10v10h-10z" : markerPath(slot, 3.8)}
        fill={hollow ? ink.paper : colour}
        stroke={colour}
      />
    </svg>
  );
}

export function VariantName({ name }: { name: string }) {
  return (
    <span className="keyed">
      <Key slot={useVariantSlots()(name)} shape="marker" />
      <span className="name">{name}</span>
    </span>
  );
}
