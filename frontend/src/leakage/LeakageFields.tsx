import { asList, targetsOf } from "../submit/draft";
import { type BenchProps, ChipField, FieldGroup, TextField, textsOf } from "../submit/fields";
import { Checkbox } from "../ui/controls";
import { HARDWARE_MODELS, type LeakageConfig, MODELS } from "./model";

const FIXED_SECRETS: ("zero" | "drawn")[] = ["zero", "drawn"];

export function LeakageFields({ bench, change: changeBench }: BenchProps) {
  const [test, { firmware, hardware }] = [bench.leakage ?? {}, targetsOf(bench)];
  const change = (changes: LeakageConfig) => changeBench({ leakage: { ...test, ...changes } });
  const text = textsOf(test, change, "leakage.");
  return (
    <>
      <TextField
        label="Traces"
        placeholder="10000"
        hint="Of both classes, for each fixed secret."
        {...text("traces")}
      />
      <TextField
        label="Test order"
        placeholder="by the shares"
        hint="At most 3. Left empty, 2 from three shares if the time limit allows, and otherwise 1."
        {...text("test_order")}
      />
      <TextField
        label="Window"
        placeholder="20"
        hint={`From order 2, pairs this many ${firmware ? "instructions" : "clocks"} apart. Left empty, all pairs of a short call.`}
        {...text("window")}
      />
      <TextField label="Noise" placeholder="0" hint="Its standard deviation, in bits." {...text("noise")} />
      {(firmware || test.within) && (
        <TextField label="Within" hint="Traces only the calls of this function." {...text("within")} />
      )}
      {(firmware || test.public) && (
        <TextField
          label="Public"
          hint="Functions that are not traced, and variables that end up holding no secret."
          {...text("public")}
        />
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
      <ChipField
        name="leakage.fixed"
        label="Fixed secret"
        hint="With none ticked, both."
        options={FIXED_SECRETS}
        chosen={test.fixed === "both" ? FIXED_SECRETS : asList(test.fixed)}
        onChange={(chosen) =>
          change({ fixed: chosen.length > 1 ? "both" : FIXED_SECRETS.find((each) => each === chosen[0]) })
        }
      />
      <FieldGroup name="leakage.classes" label="Classes">
        <div className="chips">
          <Checkbox
            checked={test.classes === "fixed-fixed"}
            onChange={(on) => change({ classes: on ? "fixed-fixed" : undefined })}
          >
            Fixed against fixed
          </Checkbox>
          <Checkbox checked={Boolean(test.export)} onChange={(on) => change({ export: on || undefined })}>
            Keep the traces for NumPy
          </Checkbox>
        </div>
      </FieldGroup>
    </>
  );
}
