/** In the form, each bench has files of its own. A config has one set of names for all its benches. */
import type { Bench } from "../api/types";
import { own, unique } from "../lib/collections";
import type { Files } from "./files";

const SINGLE_KEYS = ["elf", "vectors", "firmware"] as const;
const LIST_KEYS = ["sources", "includes", "variant_folders", "scheme_folders"] as const;
const NO_CODE = /\.(toml|elf|axf|json|rsp)$/i;
const BENCH_FOLDER = /^bench-\d+(?=\/|$)/;

export const listOf = (value: string | string[] | null | undefined) => [value ?? []].flat().filter(Boolean);
const isPath = (profile: string) => /\.toml$|\//i.test(profile);
const partsOf = (path: string) => path.split(/[\\/]/).filter((part) => part && part !== ".");
export const joined = (...paths: string[]) => paths.flatMap(partsOf).join("/") || ".";
const liesIn = (folder: string, name: string) =>
  joined(folder) === "." || name.startsWith(`${joined(folder)}/`);

const filtered = (files: Files, keep: (name: string) => boolean): Files =>
  Object.fromEntries(Object.entries(files).filter(([name]) => keep(name)));
export const renamed = (files: Files, rename: (name: string) => string): Files =>
  Object.fromEntries(Object.entries(files).map(([name, contents]) => [rename(name), contents]));
const areEqual = (one: Files, other: Files) =>
  Object.keys({ ...one, ...other }).every((name) => own(one, name) === own(other, name));

export const pathsOf = (bench: Bench) => [
  ...[...SINGLE_KEYS, ...LIST_KEYS].flatMap((key) => listOf(bench[key])),
  ...listOf(bench.profile).filter(isPath),
];

function withPaths(bench: Bench, rename: (path: string) => string): Bench {
  const moved = { ...bench };
  for (const key of SINGLE_KEYS) if (bench[key]) moved[key] = rename(bench[key]);
  for (const key of LIST_KEYS) if (bench[key]) moved[key] = unique(listOf(bench[key]).map(rename));
  if (bench.profile)
    moved.profile = listOf(bench.profile).map((each) => (isPath(each) ? rename(each) : each));
  return moved;
}

/** Those of `files` that the bench could read. Any file may match a pattern, or be included. */
export function inReach(bench: Bench, files: Files): Files {
  const paths = pathsOf(bench).map((path) => joined(path));
  const folders = [...listOf(bench.variant_folders), ...listOf(bench.firmware)];
  return filtered(
    files,
    (name) =>
      paths.includes(name) ||
      folders.some((folder) => liesIn(folder, name)) ||
      ((bench.function ?? bench.scheme_folders) != null && !NO_CODE.test(name)),
  );
}

/** Without the files that an edit of the bench has left no use for. */
export function stillNeeded(files: Files, before: Bench, after: Bench): Files {
  const [was, is] = [inReach(before, files), inReach(after, files)];
  return filtered(files, (name) => name in is || !(name in was));
}

/** The bench without the paths that name what was detached. Without a profile it has the default. */
export function withoutPaths(bench: Bench, isGone: (path: string) => boolean): Bench {
  const left = { ...bench };
  const kept = (paths: string | string[]) => listOf(paths).filter((path) => !isGone(joined(path)));
  for (const key of SINGLE_KEYS) if (bench[key] && !kept(bench[key]).length) left[key] = "";
  for (const key of LIST_KEYS) if (bench[key]) left[key] = kept(bench[key]);
  const profiles = listOf(bench.profile).filter((each) => !isPath(each) || kept(each).length);
  if (profiles.length < listOf(bench.profile).length) left.profile = profiles.length ? profiles : undefined;
  return left;
}

/** Whether the path names any of these files: itself, as their folder, or as a pattern. */
export function namesAny(path: string, names: string[]): boolean {
  const shape = joined(path)
    .replace(/[.+^${}()|[\]]/g, "\\$&")
    .replace(/\*\*+\/|\*+|\?/g, (wild) => (wild === "?" ? "[^/]" : wild.endsWith("/") ? "(.*/)?" : "[^/]*"));
  const pattern = new RegExp(`^${shape}(/|$)`);
  return names.some((name) => joined(path) === "." || pattern.test(name));
}

/** One set of names. Where a bench would see another's files, each gets a folder of its own. */
export function together(benches: Bench[], attached: Files[]): { bench: Bench[]; files: Files } {
  const all: Files = Object.assign({}, ...attached);
  const isUndisturbed = (bench: Bench, index: number) => {
    const files = attached[index] ?? {};
    const keepsItsFiles = Object.entries(files).every(([name, contents]) => all[name] === contents);
    return keepsItsFiles && areEqual(inReach(bench, files), inReach(bench, all));
  };
  if (benches.every(isUndisturbed)) return { bench: benches, files: all };

  const files: Files = {};
  const bench = benches.map((each, index) => {
    const inFolder = (path: string) => joined(`bench-${index + 1}`, path);
    const its = attached[index] ?? {};
    Object.assign(files, renamed(its, inFolder));
    // The assembler's `.include` looks in the top folder, which is now the bench's.
    const hasAssembly = each.function != null && Object.keys(its).some((name) => /\.(S|s|inc)$/.test(name));
    return withPaths(hasAssembly ? { ...each, includes: [...listOf(each.includes), "."] } : each, inFolder);
  });
  return { bench, files };
}

/** Undoes `together`. Files that no bench can read stay with the first, so that none is lost. */
export function apart(benches: Bench[], all: Files): { bench: Bench[]; files: Files[] } {
  const taken = new Set<string>();
  const parts = benches.map((bench) => {
    const [folder, ...others] = unique(pathsOf(bench).map((path) => BENCH_FOLDER.exec(path)?.[0]));
    const hasItsFolder = folder !== undefined && !others.length;
    const files = hasItsFolder ? filtered(all, (name) => liesIn(folder, name)) : inReach(bench, all);
    for (const name of Object.keys(files)) taken.add(name);
    if (!hasItsFolder) return { bench, files };
    const below = (path: string) => joined(path.slice(folder.length));
    return { bench: withPaths(bench, below), files: renamed(files, below) };
  });
  const spare = filtered(all, (name) => !taken.has(name));
  return {
    bench: parts.map(({ bench }) => bench),
    files: parts.map(({ files }, index) => (index ? files : { ...spare, ...files })),
  };
}

/** Files that were just picked. */
export interface Picked {
  files: Files;
  /** Set where they are all of one folder, which stands or falls as a whole. */
  folder?: string;
}

/** The names that the pick would give other contents. */
export function clashes({ files, folder }: Picked, attached: Files): string[] {
  if (folder === undefined)
    return Object.keys(files).filter((name) => (own(attached, name) ?? files[name]) !== files[name]);
  const present = filtered(attached, (name) => liesIn(folder, name));
  return Object.keys(present).length && !areEqual(present, files) ? [folder] : [];
}

/** The pick in a numbered folder that is not in use. */
export function beside({ files, folder }: Picked, attached: Files): Picked {
  let copy = 2;
  while (Object.keys(attached).some((name) => liesIn(String(copy), name))) copy++;
  return { files: renamed(files, (name) => `${copy}/${name}`), folder: folder && `${copy}/${folder}` };
}

export function withPick(attached: Files, { files, folder }: Picked): Files {
  return { ...filtered(attached, (name) => folder === undefined || !liesIn(folder, name)), ...files };
}
