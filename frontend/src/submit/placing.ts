/** A browser gives only the name of a file that was picked by itself, so the config says where it belongs. */
import type { Bench } from "../api/types";
import { unique } from "../lib/collections";
import { joined, listOf, namesAny, pathsOf } from "./attachments";

const HEADER = /\.(h|inc|i)$/;

/** Null where a wildcard stands for it. `**` may stand for no folder at all. */
function folderOf(path: string): string | null {
  const parts = joined(path).split("/").slice(0, -1);
  const folder = joined(...parts.filter((part) => part !== "**"));
  return /[*?]/.test(folder) ? null : folder;
}

const endsIn = (path: string, name: string) => namesAny(joined(path).split("/").at(-1) ?? "", [name]);

function foldersFor(bench: Bench, name: string): (string | null)[] {
  if (!HEADER.test(name))
    return pathsOf({ ...bench, includes: [], variant_folders: [], scheme_folders: [], firmware: null })
      .filter((path) => endsIn(path, name))
      .map(folderOf);
  const [included] = listOf(bench.includes);
  return included ? [joined(included)] : listOf(bench.sources).map(folderOf);
}

/** By name, the path of each such file that belongs in a folder. */
export function placesOf(benches: Bench[], names: string[]): Record<string, string> {
  const places = names.flatMap((name) => {
    const folders = name.includes("/") ? [] : benches.flatMap((bench) => foldersFor(bench, name));
    const paths = unique(folders.flatMap((folder) => (folder === null ? [] : joined(folder, name))));
    const [path, ...others] = paths;
    if (!path || paths.includes(name)) return [];
    if (others.length)
      throw new Error(`${name} may be ${paths.join(" or ")}. Detach it, and attach the config's folder.`);
    if (names.includes(path))
      throw new Error(`${name} and ${path} are both attached as ${path}. Detach one.`);
    return [[name, path]];
  });
  return Object.fromEntries(places);
}
