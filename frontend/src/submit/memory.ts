/** What an entry of the browser's history had on the New job page, whatever its length. */
import type { Input } from "./input";

const keyOf = (entry: string) => `maskbench draft ${entry}`;

/** Only the latest entry keeps its files, which may be megabytes, and only until a reload. */
let latest: { entry: string; input: Input } | undefined;

export function remember(entry: string, input: Input): void {
  latest = { entry, input };
  const typed: Input = {
    draft: { ...input.draft, files: [] },
    toml: input.toml && { text: input.toml.text, files: {} },
  };
  try {
    sessionStorage.setItem(keyOf(entry), JSON.stringify(typed));
  } catch {
    // The storage is full or forbidden, and the address still has what fits in it.
  }
}

export function recall(entry: string): Input | null {
  if (latest?.entry === entry) return latest.input;
  try {
    return JSON.parse(sessionStorage.getItem(keyOf(entry)) ?? "null");
  } catch {
    return null;
  }
}
