/** Defines as one line of text. The server judges each value. */
import type { Bench } from "../api/types";
import { groupBy, own } from "../lib/collections";

type Defines = NonNullable<Bench["defines"]>;

const TOKEN = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^]/g;
const NEXT_DEFINE = /^(\s*[A-Za-z_]\w*\s*=(?!=)|\s+[A-Za-z_]\w*\s*(,|$)|\s*$)/;

/** A comma ends a define only outside quotes and brackets, and where another begins. */
function separated(text: string): string[] {
  const items = [];
  let [start, depth] = [0, 0];
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if ("([{".includes(token)) depth++;
    if (")]}".includes(token)) depth--;
    if (token !== "," || depth > 0) continue;
    const item = text.slice(start, index);
    if (item.includes("=") && !NEXT_DEFINE.test(text.slice(index + 1))) continue;
    items.push(item);
    start = index + 1;
  }
  return [...items, text.slice(start)].map((item) => item.trim()).filter(Boolean);
}

export const valuesOf = (given: Defines[string] | undefined) => [given ?? []].flat().map(String);

/** A name that is repeated is swept. A define that is as it was `before` keeps its form. */
export function parseDefines(text: string, before: Defines = {}): Defines {
  const typed = separated(text).map((item) => {
    const [name = "", ...value] = item.split("=");
    return { name: name.trim(), value: value.length ? value.join("=").trim() : "1" };
  });
  const defines = [...groupBy(typed, ({ name }) => name)].map(([name, given]) => {
    const [values, earlier] = [given.map(({ value }) => value), own(before, name)];
    if (JSON.stringify(valuesOf(earlier)) === JSON.stringify(values)) return [name, earlier];
    return [name, values.length > 1 ? values : given[0].value];
  });
  return Object.fromEntries(defines);
}

export const definesAsText = (defines: Defines) =>
  Object.entries(defines)
    .flatMap(([name, given]) => valuesOf(given).map((value) => `${name}=${value}`))
    .join(", ");
