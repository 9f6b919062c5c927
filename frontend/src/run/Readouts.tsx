import type { ReactNode } from "react";
import { Link } from "react-router";
import { usePoints } from "../api/queries";
import type { Result } from "../api/types";
import { overheadOverUnmasked } from "../compare/analysis";
import { toRows } from "../compare/dimensions";
import { count, pairs, percent, ratio } from "../lib/format";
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
    return `${count(result.random_bytes_mod_q)} in ${count(draws)} draws mod q`;
  if (!cycles) return undefined;
  if (metric === "rng_wait_cycles") return `${percent(result.rng_wait_cycles ?? 0, cycles)} of the cycles`;
  if (metric !== "cycles") return undefined;
  if (cycles_min !== cycles_max) return `${count(cycles_min)} to ${count(cycles_max)} over the seeds`;
  return clock_hz
    ? `${Number(((1000 * cycles) / clock_hz).toPrecision(3))} ms at ${clock_hz / 1e6} MHz`
    : undefined;
}

function Overhead({ result }: { result: Result }) {
  const { family, variant } = result;
  const unmasked = usePoints({
    family: [family],
    variant: [variant],
    shares: [1],
    param: pairs(result.params),
  });
  const [row, ...references] = toRows([{ ...result, extra: {} }, ...(unmasked.data?.points ?? [])]);
  const overhead = row && overheadOverUnmasked(references, "cycles")(row);
  if (overhead === undefined) return null;
  const remark = (
    <Link to={link("/compare", { view: "overhead", family, variant })}>At every share count</Link>
  );
  return <Readout name="Cycles over unmasked" value={ratio(overhead)} remark={remark} />;
}

export function Readouts({ result }: { result: Result }) {
  return (
    <dl className="readouts plate">
      {METRIC_NAMES.filter((metric) => result[metric] !== null).map((metric) => (
        <Readout
          key={metric}
          name={METRICS[metric]}
          value={count(result[metric])}
          remark={remarkOn(metric, result)}
        />
      ))}
      {result.shares > 1 && <Overhead result={result} />}
    </dl>
  );
}
