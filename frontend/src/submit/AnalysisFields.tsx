import type { FunctionComponent } from "react";
import { type Analysis, fieldOf } from "../api/tables";
import { LeakageFields } from "../leakage/LeakageFields";
import { heading } from "../lib/format";
import { ProofFields } from "../proof/ProofFields";
import { Checkbox } from "../ui/controls";
import { type BenchProps, FieldGroup, TextField } from "./fields";

const OWN_FIELDS: Record<string, FunctionComponent<BenchProps>> = {
  leakage: LeakageFields,
  verify: ProofFields,
};

/** A switch, and then the analysis's own fields, or else a line of text for each of its options. */
export function AnalysisFields({
  analysis: { name, title, options },
  bench,
  change,
}: BenchProps & { analysis: Analysis }) {
  const asked = fieldOf(bench, name) as Record<string, unknown> | undefined;
  const Own = OWN_FIELDS[name];
  const line = (option: string) => (
    <TextField
      key={option}
      name={`${name}.${option}`}
      label={heading(option)}
      value={String(asked?.[option] ?? "")}
      onChange={(text) => change({ [name]: { ...asked, [option]: text } })}
    />
  );
  return (
    <>
      <FieldGroup name={`${name} switch`} label="Each run">
        <Checkbox checked={Boolean(asked)} onChange={(on) => change({ [name]: on ? {} : undefined })}>
          Add {title}
        </Checkbox>
      </FieldGroup>
      {asked && (Own ? <Own {...{ bench, change }} /> : options.map(line))}
    </>
  );
}
