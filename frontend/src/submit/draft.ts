import { isCircuit, tables } from "../api/tables";
import type { Bench, Config } from "../api/types";
import { ranges } from "../lib/format";
import { link } from "../lib/hooks";
import { apart, together } from "./attachments";
import type { Files } from "./files";

/** A config as it is being typed. The server reads loose values, so the form keeps them as they are. */
export interface Draft extends Omit<Config, "bench" | "files"> {
  bench: Bench[];
  /** Each bench's own, in the order of `bench`. */
  files: Files[];
}

export type Kind = "family" | "function" | "scheme_folders" | "elf";
export type Loose = string | number | (string | number)[] | null | undefined;

export function kindOf(bench: Bench): Kind {
  if (bench.elf != null) return "elf";
  if (bench.scheme_folders != null && !bench.family && bench.function == null) return "scheme_folders";
  return bench.function != null ? "function" : "family";
}

export function asText(value: Loose): string {
  if (!Array.isArray(value)) return String(value ?? "");
  return value.every((item) => typeof item === "number") ? ranges(value) : value.join(", ");
}

export function asList(value: Loose): string[] {
  return [value ?? []].flat().map(String);
}

/** Which kinds of target a bench runs on. */
export function targetsOf({ target }: Bench) {
  const names = asList(target ?? tables.default_target);
  const kinds = names.map((name) => isCircuit({ target: name }));
  return { names, hardware: kinds.includes(true), firmware: !kinds.length || kinds.includes(false) };
}

/** A fresh bench of this kind, on the chip that `from` had. */
export function newBench(kind: Kind, family: string, from: Bench = {}): Bench {
  const subject = {
    family: { family },
    function: { function: "" },
    scheme_folders: { scheme_folders: [] },
    elf: { elf: "" },
  }[kind];
  return { ...subject, profile: from.profile, rng: from.rng };
}

export function toDraft(config: Config): Draft {
  return { ...config, ...apart([config.bench].flat(), config.files ?? {}) };
}

const isTable = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const isAnalysis = (key: string) => tables.analyses.some(({ name }) => name === key);

/** Empty lists stay where they mean "none", so that the server refuses them instead of running everything. */
const NEEDS_ONE = ["variants", "profile", "rng", "target"];

export function withoutBlanks(table: Record<string, unknown>): Record<string, unknown> {
  const entries = Object.entries(table).flatMap(([key, raw]) => {
    const trimmed = (each: unknown) => (isTable(each) ? withoutBlanks(each) : each);
    const value = Array.isArray(raw) ? raw.map(trimmed) : trimmed(raw);
    const isEmpty = typeof value === "object" && !Object.keys(value ?? {}).length && !NEEDS_ONE.includes(key);
    const isBlank = value == null || isEmpty || (typeof value === "string" && !value.trim());
    return isBlank ? [] : [[key, value]];
  });
  return Object.fromEntries(entries);
}

export function toConfig({ files: attached, bench: typed, ...rest }: Draft): Config {
  const { bench, files } = together(typed, attached);
  const benches = bench.map((each) => ({
    ...withoutBlanks(each),
    // A macro may be defined as nothing.
    ...(Object.keys(each.defines ?? {}).length > 0 && { defines: each.defines }),
    // An empty table still asks for its analysis.
    ...Object.fromEntries(
      Object.entries(each).flatMap(([key, value]) =>
        isTable(value) && isAnalysis(key) ? [[key, withoutBlanks(value)]] : [],
      ),
    ),
  }));
  return { ...withoutBlanks(rest), bench: benches as Bench[], files };
}

/** What the form must ask for before the server can say anything useful. */
export function unanswered(draft: Draft): string | null {
  if (draft.bench.some(({ variants }) => Array.isArray(variants) && !variants.length))
    return "Choose a variant.";
  if (draft.bench.some((bench) => kindOf(bench) === "scheme_folders" && !asList(bench.scheme_folders).length))
    return "Choose a folder, and name its schemes.";
  if (draft.bench.some((bench) => bench.elf === "")) return "Choose an ELF file.";
  if (draft.bench.some((bench) => bench.function?.trim() === "")) return "Name the function to measure.";
  const lacksSources = (bench: Bench) => kindOf(bench) === "function" && !asList(bench.sources).length;
  return draft.bench.some(lacksSources) ? "Add the function's sources." : null;
}

/** Files stay out of a link. */
export function inLink(draft: Omit<Draft, "files">): string {
  return JSON.stringify({ ...draft, files: undefined });
}

export const submitLink = (draft: Omit<Draft, "files">) => link("/submit", { config: inLink(draft) });

const TEXTS = ["function", "elf", "call", "vectors", "setup", "build", "firmware"];
const TABLES = ["params", "bindings", "defines"];
const isLoose = (value: unknown) =>
  [value].flat().every((item) => ["string", "number"].includes(typeof item));

function suitsTheForm(key: string, value: unknown): boolean {
  if (value === null) return true;
  if (key === "synthesis") return typeof value === "boolean";
  if (TEXTS.includes(key)) return typeof value === "string";
  if (TABLES.includes(key)) return isTable(value) && Object.values(value).every(isLoose);
  if (isAnalysis(key))
    return (
      isTable(value) &&
      Object.entries(value).every(([option, each]) =>
        option === "outputs" ? areVariables(each) : !each || each === true || isLoose(each),
      )
    );
  return key === "secrets" ? areVariables(value) : isLoose(value);
}

function areVariables(value: unknown): boolean {
  return (
    Array.isArray(value) &&
    value.every(
      (secret) =>
        isTable(secret) &&
        Object.values(secret).every((each) => each === null || typeof each === "boolean" || isLoose(each)),
    )
  );
}

/** Null for a link that was cut short or edited into something else. */
export function fromLink(text: string): Draft | null {
  try {
    const { name, description, bench } = JSON.parse(text);
    const isBench = (each: unknown) =>
      isTable(each) && Object.entries(each).every((entry) => suitsTheForm(...entry));
    const isSound = Array.isArray(bench) && bench.length && bench.every(isBench);
    return isSound
      ? { name: String(name ?? ""), description: String(description ?? ""), bench, files: [] }
      : null;
  } catch {
    return null;
  }
}
