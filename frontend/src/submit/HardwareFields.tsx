import { Checkbox } from "../ui/controls";
import { asList, targetsOf } from "./draft";
import { type BenchProps, FieldGroup } from "./fields";

export function HardwareFields({ bench, change }: BenchProps) {
  return (
    <FieldGroup
      name="synthesis"
      label="Hardware"
      hint="A pipeline of 2 to 11 shares and up to 32 bits. Every run gives latency, random bits and Verilog."
    >
      <div className="chips">
        <Checkbox
          checked={bench.synthesis !== false}
          onChange={(on) => change({ synthesis: on ? undefined : false })}
        >
          Synthesise with Yosys, for the area
        </Checkbox>
        {!targetsOf(bench).firmware && (
          <Checkbox
            checked={asList(bench.rng).includes("zero")}
            onChange={(on) => change({ rng: on ? ["free", "zero"] : undefined })}
          >
            Also with zero masks, as a leakage control
          </Checkbox>
        )}
      </div>
    </FieldGroup>
  );
}
