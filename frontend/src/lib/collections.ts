export function unique<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

export type NonEmpty<Item> = [Item, ...Item[]];

export function groupBy<Item, Key>(
  items: Iterable<Item>,
  keyOf: (item: Item) => Key,
): Map<Key, NonEmpty<Item>> {
  const groups = new Map<Key, NonEmpty<Item>>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function toggled<Item>(items: readonly Item[], item: Item): Item[] {
  return items.includes(item) ? items.filter((other) => other !== item) : [...items, item];
}

export function without<Value>(table: Record<string, Value>, key: string): Record<string, Value> {
  return Object.fromEntries(Object.entries(table).filter(([other]) => other !== key));
}

/** Looks up a name from a URL or a user, which may well be "constructor". */
export function own<Value>(table: Record<string, Value>, key: string): Value | undefined {
  return Object.hasOwn(table, key) ? table[key] : undefined;
}

export const sum = (values: readonly number[]) => values.reduce((total, value) => total + value, 0);
