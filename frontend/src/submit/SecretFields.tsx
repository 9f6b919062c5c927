import { Plus, X } from "lucide-react";
import type { Secret } from "../api/types";
import { Button, IconButton } from "../ui/buttons";
import { Checkbox, optionsOf, Select } from "../ui/controls";
import { type BenchProps, TextField, textsOf } from "./fields";

const MASKINGS = ["boolean", "arithmetic", "plain"] as const;
const LAYOUT_KEYS = ["interleaved", "offset", "share_stride", "word_stride", "rotate"] as const;

interface OneProps {
  secret: Secret;
  number: number;
  set: (changes: Partial<Secret>) => void;
  remove: () => void;
}

function OneSecret({ secret, number, set, remove }: OneProps) {
  const text = textsOf(secret, set, `secrets[${number}].`);
  return (
    <div role="group" aria-label={`Secret ${number}`}>
      <div className="secret">
        <TextField label="Symbol" {...text("symbol")} />
        <Select
          label="Masking"
          options={optionsOf(MASKINGS)}
          value={secret.masking ?? "boolean"}
          onChange={(masking) => set({ masking })}
        />
        <TextField label="Words" placeholder="1" {...text("words")} />
        <TextField label="Bits" placeholder="32" {...text("bits")} />
        <TextField label="Modulus" placeholder={`2^${secret.bits || 32}`} {...text("modulus")} />
        <IconButton icon={X} label={`Remove secret ${number}`} onClick={remove} />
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

export function SecretFields({ bench, change }: BenchProps) {
  const secrets = bench.secrets ?? [];
  const text = textsOf(bench, change);
  return (
    <>
      <div className="wide stack tight">
        {secrets.map((secret, index) => (
          <OneSecret
            key={index}
            secret={secret}
            number={index + 1}
            set={(changes) => change({ secrets: secrets.with(index, { ...secret, ...changes }) })}
            remove={() => change({ secrets: secrets.toSpliced(index, 1) })}
          />
        ))}
        <div className="chips">
          <Button look="small" onClick={() => change({ secrets: [...secrets, { symbol: "" }] })}>
            <Plus aria-hidden /> Add a secret
          </Button>
          <span className="hint">
            By default <code>uint32_t symbol[shares][words]</code>, filled with fresh shares before each call.
          </span>
        </div>
      </div>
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
