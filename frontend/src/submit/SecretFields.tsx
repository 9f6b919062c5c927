import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Secret } from "../api/types";
import { heading } from "../lib/format";
import { Button, IconButton } from "../ui/buttons";
import { Checkbox, optionsOf, Select } from "../ui/controls";
import { type BenchProps, TextField, textsOf } from "./fields";

const MASKINGS = ["boolean", "arithmetic", "plain"] as const;
const LAYOUT_KEYS = ["interleaved", "offset", "share_stride", "word_stride", "rotate"] as const;

type Masking = (typeof MASKINGS)[number];

interface OneProps extends Pick<ListProps, "noun" | "path" | "maskings"> {
  secret: Secret;
  number: number;
  set: (changes: Partial<Secret>) => void;
  remove: () => void;
}

function OneSecret({ noun, path, maskings, secret, number, set, remove }: OneProps) {
  const text = textsOf(secret, set, `${path}[${number}].`);
  return (
    <div role="group" aria-label={`${heading(noun)} ${number}`}>
      <div className="secret">
        <TextField label="Symbol" {...text("symbol")} />
        <Select
          label="Masking"
          options={optionsOf(maskings)}
          value={secret.masking ?? "boolean"}
          onChange={(masking) => set({ masking })}
        />
        <TextField label="Words" placeholder="1" {...text("words")} />
        <TextField label="Bits" placeholder="32" {...text("bits")} />
        <TextField label="Modulus" placeholder={`2^${secret.bits || 32}`} {...text("modulus")} />
        <IconButton icon={X} label={`Remove ${noun} ${number}`} onClick={remove} />
      </div>
      <details open={LAYOUT_KEYS.some((key) => secret[key]) || undefined}>
        <summary>Layout</summary>
        <div className="secret">
          <TextField label="Offset in bytes" {...text("offset")} />
          <TextField label="Bytes between shares" {...text("share_stride")} />
          <TextField label="Bytes between words" {...text("word_stride")} />
          <TextField label="Rotation per share" placeholder="0" {...text("rotate")} />
          <Checkbox
            checked={Boolean(secret.interleaved)}
            onChange={(on) => set({ interleaved: on || undefined })}
          >
            Interleaved
          </Checkbox>
        </div>
      </details>
    </div>
  );
}

interface ListProps {
  noun: "secret" | "output";
  /** Of the list, in its bench. */
  path: string;
  maskings: readonly Masking[];
  variables: Secret[];
  onChange: (variables: Secret[]) => void;
  hint: ReactNode;
}

export function SharedVariables({ variables, onChange, hint, ...kind }: ListProps) {
  return (
    <div className="wide stack tight">
      {variables.map((secret, index) => (
        <OneSecret
          key={index}
          {...{ ...kind, secret }}
          number={index + 1}
          set={(changes) => onChange(variables.with(index, { ...secret, ...changes }))}
          remove={() => onChange(variables.toSpliced(index, 1))}
        />
      ))}
      <div className="chips">
        <Button look="small" onClick={() => onChange([...variables, { symbol: "" }])}>
          <Plus aria-hidden /> Add {kind.noun === "output" ? "an" : "a"} {kind.noun}
        </Button>
        <span className="hint">{hint}</span>
      </div>
    </div>
  );
}

export function SecretFields({ bench, change }: BenchProps) {
  const secrets = bench.secrets ?? [];
  const text = textsOf(bench, change);
  return (
    <>
      <SharedVariables
        noun="secret"
        path="secrets"
        maskings={MASKINGS}
        variables={secrets}
        onChange={(secrets) => change({ secrets })}
        hint={
          <>
            By default <code>uint32_t symbol[shares][words]</code>, filled with fresh shares before each call.
          </>
        }
      />
      {Boolean(secrets.length || bench.setup || bench.masks) && (
        <>
          <TextField
            label="Set-up"
            hint="A function that runs first, neither timed nor traced."
            {...text("setup")}
          />
          <TextField label="Masks" hint="Variables that get fresh random bytes." {...text("masks")} />
        </>
      )}
    </>
  );
}
