/** What the New job page holds, and the edits that involve files. */
import { parseToml } from "../api/queries";
import type { Bench, Config } from "../api/types";
import { own, without } from "../lib/collections";
import {
  beside,
  clashes,
  inReach,
  joined,
  namesAny,
  type Picked,
  renamed,
  stillNeeded,
  withoutPaths,
  withPick,
} from "./attachments";
import { type Draft, newBench, toConfig } from "./draft";
import { type Files, VARIANT_MANIFEST } from "./files";
import { type Folder, inWholeConfig, neededFiles } from "./folders";
import { placesOf } from "./placing";

/** The index of a bench, or the TOML tab. */
export type Owner = number | "toml";

export interface Attachment extends Picked {
  /** How the bench comes to name the files, once their names are settled. */
  naming?: (picked: Picked, bench: Bench) => Bench;
  /** Set for a field that holds one file, which a new one replaces without a question. */
  isOnlyOne?: boolean;
}

export type Decision = "replace" | "keep both" | "cancel";

export interface Input {
  draft: Draft;
  /** While there is one, it is the config. */
  toml: { text: string; files: Files } | null;
  /** By owner. Which of a folder's files are sent follows from the config. */
  folders?: Partial<Record<Owner, Folder>>;
  /** The TOML tab as it was left for the form, which has no place for comments. It holds for that `draft`. */
  left?: Pick<Input, "draft" | "toml" | "folders">;
  /** Files that wait for the user's decision. */
  clash?: { owner: Owner; attachment: Attachment; names: string[] };
}

/** `places` are the paths of the files that were attached to the TOML tab without one. */
export async function prepared(input: Input): Promise<{ config: Config; places: Record<string, string> }> {
  const { toml, folders } = input;
  if (!toml) return { config: await configOfForm(input), places: {} };
  const parsed = await parseToml(toml.text);
  const places = placesOf([parsed.bench].flat(), Object.keys(toml.files));
  const files = renamed(toml.files, (name) => own(places, name) ?? name);
  const needed =
    folders?.toml && (await neededFiles({ ...parsed, files }, folders.toml).catch(inWholeConfig));
  return { config: { ...parsed, files: { ...needed, ...files } }, places };
}

export const configOf = async (input: Input) => (await prepared(input)).config;

async function configOfForm(input: Input): Promise<Config> {
  const { draft, folders } = input;
  const files = draft.bench.map(async (bench, index) => {
    const [folder, its] = [folders?.[index], filesOf(input, index)];
    if (!folder) return its;
    const alone = toConfig({ bench: [bench], files: [its] });
    return {
      ...(await neededFiles(alone, folder).catch((error) => inWholeConfig(error, index + 1))),
      ...its,
    };
  });
  return toConfig({ ...draft, files: await Promise.all(files) });
}

export function withFolder(input: Input, owner: Owner, folder?: Folder, naming: Bench = {}): Input {
  const named = edited(input, owner, (bench) => ({ ...bench, ...naming }));
  return { ...named, folders: { ...input.folders, [owner]: folder } };
}

export const filesOf = ({ draft, toml }: Input, owner: Owner): Files =>
  (owner === "toml" ? toml?.files : draft.files[owner]) ?? {};

export function edited(input: Input, owner: Owner, change: (bench: Bench) => Bench, files?: Files): Input {
  const { draft, toml } = input;
  files ??= filesOf(input, owner);
  if (owner === "toml") return { ...input, toml: toml && { ...toml, files } };
  const before = draft.bench[owner];
  if (!before) return input;
  const after = change(before);
  const kept = stillNeeded(files, before, after);
  return {
    ...input,
    draft: {
      ...draft,
      bench: draft.bench.with(owner, after),
      files: draft.bench.map((_, index) => (index === owner ? kept : filesOf(input, index))),
    },
  };
}

/** It starts on the last bench's chip, which may be a file. */
export function withAnotherBench(input: Input, family: string): Input {
  const { draft } = input;
  const bench = newBench("family", family, draft.bench.at(-1));
  const files = draft.bench.map((_, index) => filesOf(input, index));
  return {
    ...input,
    draft: {
      ...draft,
      bench: [...draft.bench, bench],
      files: [...files, inReach(bench, files.at(-1) ?? {})],
    },
  };
}

export function withoutBench({ draft, toml, folders }: Input, index: number): Input {
  return {
    toml,
    draft: { ...draft, bench: draft.bench.toSpliced(index, 1), files: draft.files.toSpliced(index, 1) },
    folders: { ...draft.bench.map((_, each) => folders?.[each]).toSpliced(index, 1) },
  };
}

function added(input: Input, owner: Owner, picked: Picked, naming: Attachment["naming"]): Input {
  const files = withPick(filesOf(input, owner), picked);
  return edited(input, owner, (bench) => ({ ...bench, ...naming?.(picked, bench) }), files);
}

export function attached(input: Input, owner: Owner, attachment: Attachment): Input {
  const names = attachment.isOnlyOne ? [] : clashes(attachment, filesOf(input, owner));
  if (names.length) return { ...input, clash: { owner, attachment, names } };
  return added(input, owner, attachment, attachment.naming);
}

export function decided({ clash, ...input }: Input, decision: Decision): Input {
  if (!clash || decision === "cancel") return input;
  const { owner, attachment } = clash;
  const picked = decision === "replace" ? attachment : beside(attachment, filesOf(input, owner));
  return added(input, owner, picked, attachment.naming);
}

const namesOf = (input: Input, owner: Owner) => [
  ...Object.keys(filesOf(input, owner)),
  ...(input.folders?.[owner]?.files.keys() ?? []),
];

/** A path that named files of `before`, and names none of `after`, would only block the form. */
function withoutDeadPaths(before: Input, after: Input, owner: Owner): Input {
  const [had, has] = [namesOf(before, owner), namesOf(after, owner)];
  const isGone = (path: string) =>
    [path, joined(path, VARIANT_MANIFEST)].some((each) => namesAny(each, had) && !namesAny(each, has));
  return edited(after, owner, (bench) => withoutPaths(bench, isGone));
}

export function detached(input: Input, owner: Owner, name: string): Input {
  const left = edited(input, owner, (bench) => bench, without(filesOf(input, owner), name));
  return withoutDeadPaths(input, left, owner);
}

export const withoutFolder = (input: Input, owner: Owner) =>
  withoutDeadPaths(input, withFolder(input, owner), owner);
