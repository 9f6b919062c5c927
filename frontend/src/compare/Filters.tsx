import { useMemo } from "react";
import { VariantName } from "../figures/Key";
import type { UrlState } from "../lib/hooks";
import { MultiSelect } from "../ui/MultiSelect";
import { chosenIn, dimensionsOf, inUrl, nameOf, type Row, valuesOf } from "./dimensions";

export const showVariant = (name: string) => <VariantName name={name} />;

/** These name what only one family has, and so would hide all of the next. */
const OF_A_FAMILY = { variant: null, origin: null, bindings: null, baseline: null, page: null };

interface Props {
  rows: Row[];
  url: UrlState;
  families: string[];
  chosenFamilies: string[];
}

/** One filter for each dimension in which the results differ. */
export function Filters({ rows, url, families, chosenFamilies }: Props) {
  const dimensions = useMemo(
    () =>
      dimensionsOf(rows)
        .filter((id) => id !== "family")
        .map((id) => ({ id, options: valuesOf(rows, id) })),
    [rows],
  );
  const active = dimensions.filter(({ id }) => url.search.has(id));
  const cleared = Object.fromEntries(active.map(({ id }) => [id, null]));
  return (
    <div className="filters" role="group" aria-label="Filters">
      <MultiSelect
        label="family"
        options={families}
        chosen={chosenFamilies}
        onChange={(chosen) => url.update({ ...OF_A_FAMILY, family: inUrl(chosen ?? families) })}
      />
      {dimensions
        .filter(({ id, options }) => options.length > 1 || url.search.has(id))
        .map(({ id, options }) => (
          <MultiSelect
            key={id}
            label={nameOf(id)}
            options={options}
            chosen={chosenIn(url.search, id)}
            onChange={(chosen) => url.update({ [id]: inUrl(chosen), page: null })}
            show={id === "variant" ? showVariant : undefined}
            blank={{ bindings: "default", rng: "fresh" }[id]}
          />
        ))}
      {active.length > 0 && (
        <button type="button" className="text-button" onClick={() => url.update({ ...cleared, page: null })}>
          Clear filters
        </button>
      )}
    </div>
  );
}
