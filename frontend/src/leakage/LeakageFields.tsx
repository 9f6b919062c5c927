import { asList, asText, targetsOf } from "../submit/draft";
import { type BenchProps, ChipField, FieldGroup, TextField } from "../submit/fields";
import { Checkbox } from "../ui/controls";
import { HARDWARE_MODELS, type LeakageConfig, MODELS } from "./model";

const DEFAULT_TRACES = 10_000;

interface TestProps {
  test: LeakageConfig;
  targets: { firmware: boolean; hardware: boolean };
  change: (changes: LeakageConfig) => void;
}

function TestFields({ test, targets: { firmware, hardware }, change }: TestProps) {
  const text = (
    key: "traces" | "test_order" | "window" | "noise" | "within" | "max_seconds" | "without_register",
  ) => ({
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
        hint={`From order 2, pairs this many ${firmware ? "instructions" : "clocks"} apart.`}
        {...text("window")}
      />
      <TextField label="Noise" placeholder="0" hint="Its standard deviation, in bits." {...text("noise")} />
      {(firmware || test.within) && (
        <TextField label="Within" hint="Traces only the calls of this function." {...text("within")} />
      )}
      {(hardware || test.without_register) && (
        <TextField
          label="Without register"
          hint="A control: probes the design without these, such as reg_v."
          {...text("without_register")}
        />
      )}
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
        options={[...(firmware ? MODELS : []), ...(hardware ? HARDWARE_MODELS : [])]}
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

export function LeakageFields({ bench, change }: BenchProps) {
  const { leakage } = bench;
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
        <TestFields
          test={leakage}
          targets={targetsOf(bench)}
          change={(changes) => change({ leakage: { ...leakage, ...changes } })}
        />
      )}
    </>
  );
}
