import { asList, asText } from "../submit/draft";
import { type BenchProps, ChipField, FieldGroup, TextField } from "../submit/fields";
import { Checkbox } from "../ui/controls";
import { type LeakageConfig, MODELS } from "./model";

const DEFAULT_TRACES = 10_000;

function TestFields({ test, change }: { test: LeakageConfig; change: (changes: LeakageConfig) => void }) {
  const text = (key: "traces" | "test_order" | "window" | "noise" | "within" | "max_seconds") => ({
    name: `leakage.${key}`,
    value: asText(test[key]),
    onChange: (value: string) => change({ [key]: value }),
  });
  return (
    <>
      <TextField
        label="Traces"
        placeholder={String(DEFAULT_TRACES)}
        hint="Of both classes together."
        {...text("traces")}
      />
      <TextField
        label="Test order"
        placeholder="1"
        hint="Every order up to this one, at most 3."
        {...text("test_order")}
      />
      <TextField
        label="Window"
        placeholder="20"
        hint="From order 2, pairs this many instructions apart."
        {...text("window")}
      />
      <TextField label="Noise" placeholder="0" hint="Its standard deviation, in bits." {...text("noise")} />
      <TextField label="Within" hint="Traces only the calls of this function." {...text("within")} />
      <TextField
        label="Time limit"
        placeholder="3000"
        hint="In seconds of processor time."
        {...text("max_seconds")}
      />
      <ChipField
        name="leakage.models"
        label="Models"
        hint="With none ticked, all."
        options={MODELS}
        chosen={asList(test.models)}
        onChange={(models) => change({ models })}
      />
      <FieldGroup name="leakage.classes" label="Classes">
        <div className="chips">
          <Checkbox
            checked={test.classes === "fixed-fixed"}
            onChange={(on) => change({ classes: on ? "fixed-fixed" : undefined })}
          >
            Two fixed secrets
          </Checkbox>
          <Checkbox
            checked={test.fixed === "drawn"}
            onChange={(on) => change({ fixed: on ? "drawn" : undefined })}
          >
            A drawn secret instead of zero
          </Checkbox>
          <Checkbox checked={Boolean(test.export)} onChange={(on) => change({ export: on || undefined })}>
            Keep the traces for NumPy
          </Checkbox>
        </div>
      </FieldGroup>
    </>
  );
}

export function LeakageFields({ bench: { leakage }, change }: BenchProps) {
  return (
    <>
      <FieldGroup name="leakage switch" label="Simulated traces">
        <Checkbox
          checked={Boolean(leakage)}
          onChange={(on) => change({ leakage: on ? { traces: DEFAULT_TRACES } : undefined })}
        >
          Test each run for leakage
        </Checkbox>
      </FieldGroup>
      {leakage && (
        <TestFields test={leakage} change={(changes) => change({ leakage: { ...leakage, ...changes } })} />
      )}
    </>
  );
}
