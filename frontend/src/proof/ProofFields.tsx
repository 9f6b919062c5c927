import { MODELS } from "../leakage/model";
import { asList, kindOf } from "../submit/draft";
import { type BenchProps, ChipField, Field, FieldGroup, TextField, textsOf } from "../submit/fields";
import { SharedVariables } from "../submit/SecretFields";
import { NOTIONS, type ProofConfig } from "./model";

export function ProofFields({ bench, change: changeBench }: BenchProps) {
  const proof = bench.verify ?? {};
  const change = (changes: ProofConfig) => changeBench({ verify: { ...proof, ...changes } });
  const text = textsOf(proof, change, "verify.");
  const isOwn = kindOf(bench) !== "family";
  return (
    <>
      <Field name="verify.notion" label="Notion">
        {(input) => (
          <select
            {...input}
            value={String(proof.notion ?? "").toLowerCase()}
            onChange={({ target }) =>
              change({ notion: (target.value || undefined) as ProofConfig["notion"] })
            }
          >
            <option value="">{isOwn ? "Probing security, the default" : "What each variant claims"}</option>
            {Object.entries(NOTIONS).map(([notion, title]) => (
              <option key={notion} value={notion}>
                {title}
              </option>
            ))}
          </select>
        )}
      </Field>
      <TextField
        label="Order of the proof"
        placeholder="by the shares"
        hint="How many probes. Left empty, one less than the shares."
        {...text("order")}
      />
      <TextField label="Public variables" hint="Those that end up holding no secret." {...text("public")} />
      <TextField
        label="Time limit of the proof"
        placeholder="300"
        hint="In seconds of processor time. A longer search ends unknown."
        {...text("max_seconds")}
      />
      <ChipField
        name="verify.models"
        label="Models of the proof"
        hint="With none ticked, all."
        options={MODELS}
        chosen={asList(proof.models)}
        onChange={(models) => change({ models })}
      />
      {(isOwn || Boolean(proof.outputs?.length)) && (
        <FieldGroup name="verify.outputs" label="Outputs">
          <SharedVariables
            noun="output"
            path="verify.outputs"
            maskings={["boolean", "arithmetic"]}
            variables={proof.outputs ?? []}
            onChange={(outputs) => change({ outputs })}
            hint="SNI and PINI need the variables in which the call leaves its masked results."
          />
        </FieldGroup>
      )}
    </>
  );
}
