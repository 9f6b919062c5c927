import type { Catalogue, Point, Variant } from "../api/types";
import { own } from "../lib/collections";
import { pairs } from "../lib/format";
import { inHardware } from "../lib/metrics";

/** Whether a binding such as `and` or `add.and` names the call at the path `add.and`. */
const applies = (key: string, path: string) => `.${path}`.endsWith(`.${key}`);

/** What serves each call that a variant may make when nothing is bound. A caller's bindings win over its callees'. */
function defaultCalls(
  catalogue: Catalogue,
  family: string,
  name: string,
  path: string[],
  callers: Variant[],
): [string, string][] {
  const variant = own(own(catalogue.families, family)?.variants ?? {}, name);
  if (!variant || callers.includes(variant)) return [];
  const chain = [...callers, variant];
  return Object.entries(variant.calls).flatMap(([callee, call]) => {
    const below = [...path, callee];
    const overrides = chain.flatMap(({ bindings }, depth) =>
      Object.entries(bindings)
        .filter(([key]) => applies(key, below.slice(depth).join(".")))
        .sort(([one], [other]) => other.length - one.length),
    );
    const serving = overrides[0]?.[1] ?? call.variant;
    return [[below.join("."), serving], ...defaultCalls(catalogue, callee, serving, below, chain)];
  });
}

/** The same for a hardware form, which has calls of its own and no bindings. */
function circuitCalls(catalogue: Catalogue, family: string, name: string, above = ""): [string, string][] {
  const calls = own(own(catalogue.families, family)?.variants ?? {}, name)?.hardware?.calls ?? {};
  return Object.entries(calls).flatMap(([callee, serving]) => [
    [above + callee, serving],
    ...circuitCalls(catalogue, callee, serving, `${above}${callee}.`),
  ]);
}

export type Rebound = (point: Pick<Point, "family" | "variant" | "bindings"> & { target?: string }) => string;

/** The bindings that depart from the variant's defaults. A KEM has a dozen, which would drown every label. */
export function reboundIn(catalogue: Catalogue | undefined): Rebound {
  const known = new Map<string, string>();
  return ({ family, variant, bindings, target }) => {
    const key = JSON.stringify([family, variant, bindings, target]);
    if (!known.has(key)) {
      const defaults = !catalogue
        ? []
        : inHardware({ target })
          ? circuitCalls(catalogue, family, variant)
          : defaultCalls(catalogue, family, variant, [], []);
      const departing = Object.entries(bindings).filter(([bound, serving]) => {
        // Where a family's callers get different variants, each key is a whole path.
        const isPath =
          bound.includes(".") || Object.keys(bindings).some((other) => other.endsWith(`.${bound}`));
        const calls = defaults.filter(([path]) => (isPath ? path === bound : applies(bound, path)));
        return !calls.length || calls.some(([, byDefault]) => byDefault !== serving);
      });
      known.set(key, pairs(Object.fromEntries(departing)).join(", "));
    }
    return known.get(key) ?? "";
  };
}
