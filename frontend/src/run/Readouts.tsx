import type { ReactNode } from "react";
import { Link } from "react-router";
import type { Result } from "../api/types";
import { count, percent, ratio } from "../lib/format";
import { link } from "../lib/hooks";
import { type Metric, METRIC_NAMES, METRICS } from "../lib/metrics";

function Readout({ name, value, remark }: { name: string; value: ReactNode; remark?: ReactNode }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{value}</dd>
      {remark && <dd className="hint">{remark}</dd>}
    </div>
  );
}

function remarkOn(metric: Metric, result: Result): string | undefined {
  const { cycles, cycles_min, cycles_max, clock_hz, random_draws_mod_q: draws } = result;
  if (metric === "random_bytes" && draws)
    return `${count(result.random_bytes_mod_q)} in ${count(draws)} modular draws`;
  if (metric === "latency") return "with a new input in every clock";
  if (metric === "random_bits") return "in every clock";
  if (metric === "logic_depth") return "gates between registers";
  if (!cycles) return undefined;
  if (metric === "rng_wait_cycles") return `${percent(result.rng_wait_cycles ?? 0, cycles)} of the cycles`;
  if (metric !== "cycles") return undefined;
  if (cycles_min !== cycles_max)
    return `${count(cycles_min)} to ${count(cycles_max)} over the ${result.cycle_samples ? "seeds and repeats" : "seeds"}`;
  return clock_hz
    ? `${Number(((1000 * cycles) / clock_hz).toPrecision(3))} ms at ${clock_hz / 1e6} MHz`
    : undefined;
}

const OTHER_OPERATIONS = {
  keygen_cycles: "Key generation",
  encaps_cycles: "Encapsulation",
  key_check_cycles: "Secret key check",
  public_key_check_cycles: "Public key check",
} as const;

function KemReadouts({ result }: { result: Result }) {
  const { family, variant, overhead, vectors_passed } = result;
  const operations = Object.keys(OTHER_OPERATIONS) as (keyof typeof OTHER_OPERATIONS)[];
  if (overhead === null && result.keygen_cycles === null) return null;
  return (
    <dl className="readouts plate">
      {overhead !== null && (
        <Readout
          name="Overhead"
          value={<Link to={link("/compare", { view: "overhead", family, variant })}>{ratio(overhead)}</Link>}
          remark={`over ${count(result.unmasked_cycles)} cycles unmasked`}
        />
      )}
      {operations
        .filter((name) => result[name] !== null)
        .map((name) => (
          <Readout
            key={name}
            name={OTHER_OPERATIONS[name]}
            value={count(result[name])}
            remark="cycles, unmasked"
          />
        ))}
      {vectors_passed !== null && (
        <Readout name="Known answers" value={count(vectors_passed)} remark="all passed" />
      )}
    </dl>
  );
}

export function Readouts({ result }: { result: Result }) {
  return (
    <>
      <dl className="readouts plate">
        {METRIC_NAMES.filter((metric) => result[metric] !== null).map((metric) => (
          <Readout
            key={metric}
            name={METRICS[metric]}
            value={count(result[metric])}
            remark={remarkOn(metric, result)}
          />
        ))}
      </dl>
      <KemReadouts result={result} />
    </>
  );
}
