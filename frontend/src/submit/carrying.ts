/** What a bench keeps when its family or its kind of code changes. */
import { isCircuit, schemeNamed, tables } from "../api/tables";
import type { Bench, Family } from "../api/types";
import { own } from "../lib/collections";
import { words } from "../lib/format";
import { asList, asText, type Kind, kindOf, type Loose, newBench, withoutBlanks } from "./draft";

export interface Carried {
  bench: Bench;
  /** The settings that do not apply to it, in words. */
  dropped: string[];
}

const COMPILED: Kind[] = ["family", "function", "scheme_folders"];
const CALLED: Kind[] = ["function", "elf"];
/** Any other key goes with every kind. */
const KINDS_WITH: Record<string, Kind[]> = {
  ...keysOf(["family"], "family variants params bindings variant_folders firmware synthesis"),
  ...keysOf(["function"], "function sources includes"),
  ...keysOf(["scheme_folders"], "scheme_folders"),
  ...keysOf(["elf"], "elf call arguments build build_seconds"),
  ...keysOf(["function", "scheme_folders"], "defines"),
  ...keysOf(["family", "scheme_folders"], "vectors"),
  ...keysOf(COMPILED, "toolchain opt flags shares orders"),
  ...keysOf(CALLED, "secrets setup masks"),
};

function keysOf(kinds: Kind[], keys: string) {
  return Object.fromEntries(keys.split(" ").map((key) => [key, kinds]));
}

/** The options that name a function, a variable or a register of the code that was tested. */
function withTestOfOtherCode(bench: Bench, dropped: string[]): Bench {
  const { leakage, verify } = bench;
  const drop = (owner: string, key: string, value: Loose) => {
    if (asText(value)) dropped.push(`${owner} “${words(key)}” (${asText(value)})`);
    return { [key]: undefined };
  };
  const ofTest = (["within", "public", "without_register"] as const).map((key) =>
    drop("the leakage test's", key, leakage?.[key]),
  );
  const ofProof = {
    ...drop("the proof's", "public", verify?.public),
    ...drop(
      "the proof's",
      "outputs",
      verify?.outputs?.flatMap(({ symbol }) => symbol),
    ),
  };
  return {
    ...bench,
    ...(leakage && { leakage: Object.assign({}, leakage, ...ofTest) }),
    ...(verify && { verify: { ...verify, ...ofProof } }),
  };
}

export function toKind(before: Bench, kind: Kind, family: string): Carried {
  const dropped: string[] = [];
  const kept = Object.entries(before).filter(([key, value]) => {
    const analysis = tables.analyses.find(({ name }) => name === key);
    // An image has shares only for its secrets.
    const isOfSecrets = ["shares", "orders"].includes(key) && Boolean(before.secrets?.length);
    if (analysis ? kind !== "scheme_folders" : isOfSecrets || (own(KINDS_WITH, key)?.includes(kind) ?? true))
      return true;
    const wasSet = analysis ? Boolean(value) : key in withoutBlanks({ [key]: value }) && value !== true;
    if (wasSet && key !== kindOf(before))
      dropped.push(analysis ? analysis.title.replace(/^an? /, "the ") : words(key));
    return false;
  });
  const bench: Bench = { ...newBench(kind, family), ...Object.fromEntries(kept) };
  const circuits = asList(bench.target).filter((target) => isCircuit({ target }));
  if (kind !== "family" && circuits.length) {
    const others = asList(bench.target).filter((target) => !circuits.includes(target));
    dropped.push(`the target ${circuits.join(", ")}`);
    bench.target = others.length ? others : undefined;
  }
  return { bench: withTestOfOtherCode(bench, dropped), dropped };
}

/** Its bindings stay, until the server has said which families the new one calls. */
export function toFamily(before: Bench, family: Family): Carried {
  const dropped: string[] = [];
  const variants = asList(before.variants).filter((name) => {
    if (!own(family.variants, name)) dropped.push(`the variant ${name}`);
    return own(family.variants, name);
  });
  const params = Object.entries(before.params ?? {}).filter(([name, given]) => {
    const choices = own(family.params, name)?.choices;
    const applies = choices && (!choices.length || asList(given).every((each) => choices.includes(each)));
    if (!applies && asText(given)) dropped.push(`${name} = ${asText(given)}`);
    return applies;
  });
  const vectors = schemeNamed(family.kind) && before.vectors;
  if (before.vectors && !vectors) dropped.push(`the vectors ${before.vectors}`);
  const bench = {
    ...before,
    family: family.name,
    variants: variants.length ? variants : undefined,
    params: Object.fromEntries(params),
    vectors,
  };
  return { bench: withTestOfOtherCode(bench, dropped), dropped };
}
