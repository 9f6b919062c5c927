import type { Config, Result, RunSpec } from "../api/types";
import { optionsOf } from "../leakage/model";
import { pairs } from "../lib/format";
import { inHardware } from "../lib/metrics";

/** One word for a POSIX shell. */
export function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

const asPath = (name: string) => (name.startsWith("-") ? `./${name}` : name);

/** The config of this run alone, with the toolchain that it got. */
export function configOf(spec: RunSpec, result: Result | null): Config {
  const { own_code, prebuilt, shares, rng, target, seed, max_cycles, repeats } = spec;
  const environment = { profile: spec.profile_file ?? spec.profile, rng, target, seed, max_cycles, repeats };
  if (prebuilt) return { bench: [{ elf: prebuilt.file, call: prebuilt.call, ...environment }] };
  const build = {
    shares,
    toolchain: result?.toolchain ?? spec.toolchain,
    flags: spec.flags,
    ...environment,
    ...(spec.leakage && { leakage: spec.leakage }),
    ...(inHardware(spec) && { profile: undefined, synthesis: spec.synthesis }),
  };
  if (own_code) return { bench: [{ ...own_code, ...build }] };
  const { family, variant, params, bindings, vectors, variant_folders, firmware } = spec;
  return {
    bench: [{ family, variants: [variant], params, bindings, vectors, variant_folders, firmware, ...build }],
  };
}

export const OWN_CONFIG = "run.toml";

/** The user's own code has no options on the command line, so it needs the config saved as `OWN_CONFIG`. */
export function commandOf(spec: RunSpec, result: Result | null): string {
  const probe = spec.target === "board" ? ["--probe", result?.board?.probe ?? "ID"] : [];
  if (spec.own_code ?? spec.firmware) return ["maskbench", "run", OWN_CONFIG, ...probe].map(quoted).join(" ");
  const option = (name: string, value: string | number | null | undefined) =>
    value == null ? [] : String(value).startsWith("-") ? [`${name}=${value}`] : [name, String(value)];
  const environment = [
    ...option("--profile", inHardware(spec) ? null : (spec.profile_file ?? spec.profile)),
    ...option("--rng", inHardware(spec) && spec.rng !== "zero" ? null : spec.rng),
    ...option("--seed", spec.seed === 1 ? null : spec.seed),
    ...option("--max-cycles", spec.max_cycles),
  ];
  const words = spec.prebuilt
    ? ["elf", asPath(spec.prebuilt.file), ...option("--call", spec.prebuilt.call), ...environment]
    : [
        ...[
          spec.leakage ? "leak" : "run",
          spec.family,
          "--variant",
          spec.variant,
          "--shares",
          String(spec.shares),
        ],
        ...pairs(spec.params).flatMap((pair) => ["--set", pair]),
        ...pairs(spec.bindings).flatMap((pair) => ["--bind", pair]),
        ...spec.variant_folders.flatMap((folder) => option("--variant-folder", folder)),
        ...environment,
        ...option("--toolchain", result?.toolchain ?? spec.toolchain),
        ...spec.flags.flatMap((flag) => option("--flags", flag)),
        ...option("--target", spec.target === "emulator" ? null : spec.target),
        ...option("--repeats", spec.repeats),
        ...probe,
        ...(inHardware(spec) && !spec.synthesis ? ["--no-synthesis"] : []),
        ...(spec.leakage ? optionsOf(spec.leakage) : option("--vectors", spec.vectors)),
      ];
  return ["maskbench", ...words].map(quoted).join(" ");
}
