import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { body, client } from "../api/client";
import type { Bench, Catalogue } from "../api/types";
import { own } from "../lib/collections";
import { inReach } from "./attachments";
import { toConfig } from "./draft";
import type { Files } from "./files";

/** The catalogue with the bench's own variants in it, and the families that the bench can bind. */
export function useOffer(installed: Catalogue, bench: Bench, files: Files) {
  const { family, variants, shares, orders, params, bindings, target, variant_folders } = bench;
  const asked = { family, variants, shares, orders, params, bindings, target, variant_folders };
  const config = toConfig({ bench: [asked], files: [inReach(asked, files)] });
  const query = useQuery({
    queryKey: ["offer", config],
    queryFn: ({ signal }) => body(client.POST("/api/v1/configs/offers", { body: config, signal })),
    enabled: Boolean(family),
  });
  // The server refuses a half-typed bench, and until it is whole again the last answer holds.
  const [offer, setOffer] = useState(query.data?.[0]);
  if (query.data && query.data[0] !== offer) setOffer(query.data[0]);
  const families = Object.entries(installed.families).map(([name, each]) => {
    const added = Object.values(own(offer?.own_variants ?? {}, name) ?? {});
    const marked = added.map((variant) => [variant.name, { ...variant, title: "Your own" }]);
    return [name, { ...each, variants: { ...each.variants, ...Object.fromEntries(marked) } }];
  });
  const catalogue: Catalogue = { ...installed, families: Object.fromEntries(families) };
  return { catalogue, called: offer?.called };
}
