import { use } from "react";
import { API } from "../api/client";
import { useProfiles, useWorkers } from "../api/queries";
import { tables, targetNamed } from "../api/tables";
import { unique } from "../lib/collections";
import { asList, kindOf, targetsOf } from "./draft";
import { Attach, AttachButton, type BenchProps, ChipField, ParsedField, TextField, textsOf } from "./fields";
import { HardwareFields } from "./HardwareFields";

export function TargetFields({ bench, change }: BenchProps) {
  const offered: string[] = useWorkers().data?.flatMap(({ offer }) => offer.targets) ?? [];
  // Without a worker that has it, the preview says how to install a target.
  const options = tables.targets.filter(({ name, is_circuit, needs_board }) =>
    needs_board ? offered.includes(name) : !is_circuit || kindOf(bench) === "family",
  );
  const { names, hardware } = targetsOf(bench);
  const text = textsOf(bench, change);
  return (
    <>
      <ChipField
        name="target"
        label="Target"
        options={options.map(({ name }) => name)}
        chosen={names}
        onChange={(target) => change({ target })}
      />
      {names.some((name) => targetNamed(name)?.is_exact === false) && (
        <TextField label="Repeats" placeholder="9" hint="Timed calls on a board." {...text("repeats")} />
      )}
      {hardware && <HardwareFields {...{ bench, change }} />}
    </>
  );
}

export function ChipFields({ bench, change }: BenchProps) {
  const attach = use(Attach);
  const builtIn = useProfiles().data?.map(({ name }) => name) ?? [];
  const profiles = asList(bench.profile ?? tables.default_profile);
  const template = profiles.find((name) => builtIn.includes(name)) ?? tables.default_profile;
  const rngs = asList(bench.rng ?? "trng");
  const named = rngs.filter((rng) => tables.rngs.includes(rng));
  const speeds = rngs.filter((rng) => !tables.rngs.includes(rng));
  return (
    <>
      <ChipField
        name="profile"
        label="Profile"
        hint={
          <>
            For another chip, edit a copy of{" "}
            <a href={`${API}/profiles/${template}/source`} download={`${template}.toml`}>
              {template}.toml
            </a>
            .
          </>
        }
        options={builtIn}
        chosen={profiles}
        onChange={(profile) => change({ profile })}
      >
        <AttachButton
          label="Add a profile file"
          accept=".toml"
          onRead={(files) =>
            attach({
              files,
              naming: (picked, before) => ({
                profile: unique([...asList(before.profile), ...Object.keys(picked.files)]),
              }),
            })
          }
        />
      </ChipField>
      <ChipField
        name={speeds.length ? "named rng" : "rng"}
        label="Randomness"
        hint="trng waits as the chip's generator does, free is always ready, prng runs in firmware, and zero is a leakage control."
        options={tables.rngs}
        chosen={named}
        onChange={(chosen) => change({ rng: [...chosen, ...speeds] })}
      />
      <ParsedField
        name={speeds.length ? "rng" : "rng speeds"}
        label="Other TRNG speeds"
        placeholder="20, 40, 80"
        hint="In cycles per word."
        value={speeds.join(", ")}
        onChange={(text) => change({ rng: [...named, ...(text.trim() ? [text] : [])] })}
      />
    </>
  );
}

export function BuildFields({ bench, change }: BenchProps) {
  const text = textsOf(bench, change);
  const list = (name: "toolchain" | "opt") => ({
    name,
    chosen: asList(bench[name]),
    onChange: (chosen: string[]) => change({ [name]: chosen }),
  });
  return (
    <>
      {kindOf(bench) !== "elf" && (
        <>
          <ChipField
            label="Toolchain"
            hint="With none ticked, the worker chooses, and the result says which."
            options={tables.toolchains}
            {...list("toolchain")}
          />
          <ChipField
            label="Optimisation"
            hint={`With none ticked, ${kindOf(bench) === "scheme_folders" ? "O3" : "O2"}.`}
            options={tables.optimisation_levels}
            {...list("opt")}
          />
          <TextField
            name="flags"
            label="Compiler flags"
            placeholder="-fno-inline"
            value={asList(bench.flags).join(" ")}
            onChange={(flags) => change({ flags })}
          />
        </>
      )}
      <TextField label="Seeds" placeholder="1" {...text("seed")} />
      <TextField label="Cycle limit" hint="A run that passes it ends as a timeout." {...text("max_cycles")} />
    </>
  );
}
