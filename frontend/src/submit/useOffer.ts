import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { body, client } from "../api/client";
import type { Bench, Catalogue, Schemas } from "../api/types";
import { own } from "../lib/collections";
import { inReach } from "./attachments";
import { toConfig } from "./draft";
import type { Files } from "./files";

export type Offer = Schemas["BenchOffer"];

/** The catalogue with the bench's own variants in it, and what the bench can bind. */
export function useOffer(installed: Catalogue, bench: Bench, files: Files) {
  const { family, variants, shares, orders, params, bindings, target, variant_folders, firmware } = bench;
  const asked = { family, variants, shares, orders, params, bindings, target, variant_folders, firmware };
  const config = toConfig({ bench: [asked], files: [inReach(asked, files)] });
  const query = useQuery({
    queryKey: ["offer", config],
    queryFn: ({ signal }) => body(client.POST("/api/v1/configs/offers", { body: config, signal })),
    enabled: Boolean(family),
  });
  const [fresh, callers] = [query.data?.[0], JSON.stringify([family, variants])];
  // The server refuses a half-typed bench, and until it is whole again the last answer holds.
  const [last, setLast] = useState({ offer: fresh, callers });
  if (fresh && (fresh !== last.offer || callers !== last.callers)) setLast({ offer: fresh, callers });
  const families = Object.entries(installed.families).map(([name, each]) => {
    const added = Object.values(own(last.offer?.own_variants ?? {}, name) ?? {});
    const marked = added.map((variant) => [variant.name, { ...variant, title: "Your own" }]);
    return [name, { ...each, variants: { ...each.variants, ...Object.fromEntries(marked) } }];
  });
  const catalogue: Catalogue = { ...installed, families: Object.fromEntries(families) };
  // What other variants called is never offered for longer than the next answer takes.
  return { catalogue, fresh, offer: callers === last.callers || query.isFetching ? last.offer : undefined };
}
