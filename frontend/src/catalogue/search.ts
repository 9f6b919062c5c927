import type { Catalogue, Family, Variant } from "../api/types";
import { own } from "../lib/collections";
import { claimed, NO_CLAIM } from "../lib/labels";
import { matchesSearch } from "../ui/controls";

/** As a keyboard types it, so that "Gerard" finds Gérard. */
const plain = (text: string) => text.normalize("NFD").replace(/\p{M}/gu, "").replace(/[‘’]/g, "'");

export const tagsOf = ({ notion, hardened, hardware }: Variant) => [
  notion === "none" ? NO_CLAIM : claimed(notion),
  ...(hardened ? ["hardened"] : []),
  ...(hardware ? ["rtl"] : []),
];

function textOf({ bibliography }: Catalogue, family: Family, variant: Variant): string {
  const works = variant.citations.flatMap((key) => [key, ...Object.values(own(bibliography, key) ?? {})]);
  const { name, title, choose_when, algorithm, hardware } = variant;
  const ofVariant = [name, title, choose_when, algorithm, ...tagsOf(variant), hardware ? "hardware" : ""];
  return plain([family.name, family.title, ...ofVariant, ...works].join(" "));
}

/** Those of the family's variants that have every word of the search. */
export function matching(catalogue: Catalogue, family: Family, search: string): Variant[] {
  const words = plain(search).split(/[\s,]+/);
  return Object.values(family.variants).filter((variant) => {
    const text = textOf(catalogue, family, variant);
    return words.every((word) => matchesSearch(text, word));
  });
}
