import { tables } from "../api/tables";
import type { Schemas } from "../api/types";
import { chosenIn } from "../compare/dimensions";
import { groupBy } from "../lib/collections";
import { naturalOrder, words } from "../lib/format";

/** These say which results there are to filter. */
export const SCOPES = ["job", "run", "until"];
const PLAIN = [
  ...["family", "variant", "shares", "profile", "rng", "toolchain", "flags"],
  ...["target", "provenance", "model_version", "seed", "claim"],
];
/** The API takes these as `name=value`. Here each name is a filter of its own, such as `param.bits`. */
const PAIRED = ["param", "binding"];
/** A run has several flags, so one of them cannot be unticked. It shows only where a link has it. */
const ONE_FLAG = "flag";

export type Query = Record<string, string[]>;

/** Where some results have no value, that is an option too, so that unticking another keeps them. */
export function filtersOf({ values, optional }: Schemas["Facets"], search: URLSearchParams) {
  const texts = (name: string) => (values[name] ?? []).map(String).sort(naturalOrder);
  const plain = PLAIN.map((id) => ({ id, label: words(id), options: texts(id) }));
  const paired = PAIRED.flatMap((kind) =>
    [...groupBy(texts(kind), (pair) => pair.slice(0, pair.indexOf("=")))].map(([name, all]) => ({
      id: `${kind}.${name}`,
      label: kind === "binding" ? `bind ${name}` : name,
      options: all.map((pair) => pair.slice(name.length + 1)),
    })),
  );
  const known = [{ id: "status", label: "status", options: tables.statuses }, ...plain, ...paired];
  // A filter of the link must show even where no result has its name, or it could not be lifted.
  const linked = Object.keys(filtersIn(search))
    .filter((id) => !SCOPES.includes(id) && !known.some((each) => each.id === id))
    .map((id) => ({ id, label: id, options: texts(id) }));
  return [...known, ...linked]
    .map((each) => (optional.includes(each.id) ? { ...each, options: [...each.options, ""] } : each))
    .filter(({ id, options }) => options.length > 1 || search.has(id));
}

function filtersIn(search: URLSearchParams): Query {
  const isFilter = (key: string) =>
    [...SCOPES, "status", ONE_FLAG, ...PLAIN].includes(key) ||
    PAIRED.some((kind) => key.startsWith(`${kind}.`));
  return Object.fromEntries(
    [...search.keys()].filter(isFilter).map((key) => [key, chosenIn(search, key) ?? []]),
  );
}

/** The URL's filters as the API takes them, or null if one of them lets nothing pass. */
export function queryOf(search: URLSearchParams): Query | null {
  const query: Query = {};
  for (const [key, chosen] of Object.entries(filtersIn(search))) {
    if (!chosen.length) return null;
    const [kind = "", ...name] = key.split(".");
    (query[kind] ??= []).push(...chosen.map((value) => (name.length ? `${name.join(".")}=${value}` : value)));
  }
  return query;
}
