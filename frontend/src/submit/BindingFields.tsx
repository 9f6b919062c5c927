import type { Catalogue } from "../api/types";
import { own, unique, without } from "../lib/collections";
import { asList } from "./draft";
import { type BenchProps, ChipField } from "./fields";
import type { Offer } from "./useOffer";

type Defaults = Offer["defaults"][string];

/** With one variant chosen and one default, the mark says it all. */
function whoseDefaults(defaults: Defaults | undefined, isOfOneVariant: boolean): string | undefined {
  if (!defaults) return "None of the chosen variants calls it.";
  const served = Object.entries(defaults);
  if (isOfOneVariant)
    return served.length > 1 ? "The default depends on the caller, the shares or the parameters." : undefined;
  const uses = served.map(
    ([serving, callers]) => `${callers.join(", ")} ${callers.length > 1 ? "use" : "uses"} ${serving}`,
  );
  return `With none ticked, ${uses.join("; ")}.`;
}

export function BindingFields({
  bench,
  catalogue,
  change,
  offer,
}: BenchProps & { catalogue: Catalogue; offer?: Offer }) {
  const bindings = bench.bindings ?? {};
  const keys = unique([...(offer?.called ?? []), ...Object.keys(bindings)]);
  if (!keys.length) return offer && <p className="hint wide">The chosen variants call no other family.</p>;
  return (
    <>
      <p className="hint wide">
        Tick a variant to serve that family in place of each caller's default, or several to sweep them. A
        binding weaker than its caller needs still runs, and is labelled “no security claim”.
      </p>
      {keys.map((key) => {
        const defaults = own(offer?.defaults ?? {}, key);
        return (
          <ChipField
            key={key}
            name={`bindings.${key}`}
            label={key}
            hint={offer && whoseDefaults(defaults, asList(bench.variants).length === 1)}
            options={Object.keys(own(catalogue.families, key.split(".").at(-1) ?? key)?.variants ?? {})}
            defaults={Object.keys(defaults ?? {})}
            chosen={asList(bindings[key])}
            onChange={(chosen) =>
              change({ bindings: chosen.length ? { ...bindings, [key]: chosen } : without(bindings, key) })
            }
          />
        );
      })}
    </>
  );
}
