import { Plus, X } from "lucide-react";
import { use } from "react";
import type { Secret } from "../api/types";
import { unique } from "../lib/collections";
import { Button, IconButton } from "../ui/buttons";
import { optionsOf, Select } from "../ui/controls";
import { asList, asText } from "./draft";
import { Attach, AttachButton, type BenchProps, FieldGroup, ParsedField, TextField, textsOf } from "./fields";
import { type Files, isSource, isSourceOrHeader } from "./files";

interface FileProps extends BenchProps {
  name: "elf" | "vectors";
  label: string;
  button: string;
  hint: string;
}

export function FileField({ button, bench, change, ...field }: FileProps) {
  const attach = use(Attach);
  const choose = (files: Files) =>
    attach({ files, isOnlyOne: true, naming: () => ({ [field.name]: Object.keys(files)[0] }) });
  return (
    <FieldGroup {...field}>
      <div className="chips">
        <AttachButton label={button} onRead={choose} />
        {bench[field.name] && (
          <Button look="small" onClick={() => change({ [field.name]: "" })}>
            <span className="name">{bench[field.name]}</span> <X aria-label="Remove" />
          </Button>
        )}
      </div>
    </FieldGroup>
  );
}

export function ElfFields({ bench, change }: BenchProps) {
  return (
    <>
      <FileField
        name="elf"
        label="Firmware"
        button="Choose an ELF file"
        hint="A Cortex-M4 image from any toolchain. It runs unmodified."
        {...{ bench, change }}
      />
      <TextField
        wide
        label="Function to call"
        hint="Leave it empty to boot from the vector table and capture the UART. With a name, only that function is measured, and r0 is reported."
        {...textsOf(bench, change)("call")}
      />
    </>
  );
}

const items = (text: string) =>
  text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);

function parseDefines(text: string): Record<string, string> {
  const entries = items(text).map((item) => {
    const [name = "", ...value] = item.split("=");
    return [name.trim(), value.join("=").trim() || "1"];
  });
  return Object.fromEntries(entries);
}

function SecretFields({ bench, change }: BenchProps) {
  const secrets = bench.secrets ?? [];
  return (
    <div className="wide stack tight">
      {secrets.map((secret, index) => {
        const set = (changes: Partial<Secret>) =>
          change({ secrets: secrets.with(index, { ...secret, ...changes }) });
        const text = textsOf(secret, set, `secrets[${index + 1}].`);
        return (
          <div key={index} className="secret" role="group" aria-label={`Secret ${index + 1}`}>
            <TextField label="Symbol" {...text("symbol")} />
            <Select
              label="Masking"
              options={optionsOf(["boolean", "arithmetic"])}
              value={secret.masking ?? "boolean"}
              onChange={(masking) => set({ masking })}
            />
            <TextField label="Words" placeholder="1" {...text("words")} />
            <TextField label="Modulus" placeholder="2^32" {...text("modulus")} />
            <IconButton
              icon={X}
              label={`Remove secret ${index + 1}`}
              onClick={() => change({ secrets: secrets.toSpliced(index, 1) })}
            />
          </div>
        );
      })}
      <div className="chips">
        <Button look="small" onClick={() => change({ secrets: [...secrets, { symbol: "" }] })}>
          <Plus aria-hidden /> Add a secret
        </Button>
        <span className="hint">
          <code>uint32_t symbol[NSHARES][words]</code>, filled with fresh shares before each call.
        </span>
      </div>
    </div>
  );
}

export function OwnCodeFields({ bench, change }: BenchProps) {
  const sources = asList(bench.sources);
  const attach = use(Attach);
  const add = (files: Files) =>
    attach({
      files,
      naming: (picked, before) => ({
        sources: unique([...asList(before.sources), ...Object.keys(picked.files).filter(isSource)]),
      }),
    });
  const defines = Object.entries(bench.defines ?? {}).map(([name, value]) => `${name}=${asText(value)}`);
  return (
    <>
      <div className="chips wide">
        <AttachButton label="Add sources and headers" many="files" keep={isSourceOrHeader} onRead={add} />
        <AttachButton label="Add a folder" many="folder" keep={isSourceOrHeader} onRead={add} />
      </div>
      <TextField
        label="Function"
        placeholder="bench_my_add"
        hint={
          <>
            <code>int f(void)</code>, which returns 0 when its output is right.
          </>
        }
        {...textsOf(bench, change)("function")}
      />
      <ParsedField
        name="sources"
        label="Sources"
        placeholder="src/*.c, src/*.S"
        hint="Built with NSHARES defined."
        value={sources.join(", ")}
        onChange={(text) => change({ sources: items(text) })}
      />
      <ParsedField
        name="includes"
        label="Include folders"
        value={asText(bench.includes)}
        onChange={(text) => change({ includes: items(text) })}
      />
      <ParsedField
        name="defines"
        label="Defines"
        placeholder="ROUNDS=4, FAST"
        value={defines.join(", ")}
        onChange={(text) => change({ defines: parseDefines(text) })}
      />
      <SecretFields {...{ bench, change }} />
    </>
  );
}
