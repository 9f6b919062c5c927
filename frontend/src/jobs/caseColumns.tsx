import { Link } from "react-router";
import { labelOf, type Metric, metricsOn, tables } from "../api/tables";
import type { Labels, Result, RunSpec } from "../api/types";
import { VariantName } from "../figures/Key";
import { Badges } from "../ui/Badges";
import { count, pairs, ratio, signedPercent } from "../lib/format";
import type { Column } from "../ui/DataTable";
import { Caveats, ProvenanceTag, StateLight, Tag } from "../ui/Tags";

/** A run before or after it has a result. */
export interface Case {
  id: number;
  axes: RunSpec | Result;
  result: Result | null;
  labels: Labels;
  state?: "queued" | "running" | "finished";
  waiting?: string | null;
}

const text = (id: string, header: string, of: (each: Case) => string | undefined, sortable = true) => ({
  id,
  header,
  of,
  cell: (each: Case) => <span className={id === "bindings" ? "name prose" : "name"}>{of(each)}</span>,
  value: sortable ? of : undefined,
});

const ORIGIN = text("origin", "Origin", ({ labels }) => labels.at.origin, false);
/** Each shows only where some case has something to say in it. */
const SETTINGS = [
  text("params", "Parameters", ({ axes }) => pairs(axes.params).join(" "), false),
  text("profile", "Profile", ({ labels }) => labels.at.profile),
  text("rng", "rng", ({ labels }) => labels.at.rng),
  text("toolchain", "Build", ({ axes }) => [axes.toolchain, ...axes.flags].join(" ").trim()),
  text("bindings", "Changed bindings", ({ labels }) => labels.at.bindings, false),
];

const OVERHEAD: Column<Case> = {
  id: "overhead",
  header: "Over unmasked",
  numeric: true,
  cell: ({ result }) => (result?.overhead ? ratio(result.overhead) : "–"),
};

const BESIDE_THE_MODEL: Column<Case>[] = [
  {
    id: "modelled",
    header: "Modelled cycles",
    numeric: true,
    cell: ({ result }) => count(result?.modelled?.cycles),
  },
  {
    id: "model_error",
    header: "Model error",
    numeric: true,
    cell: ({ result }) => signedPercent(result?.model_error),
  },
];

function remarks({ labels, result, waiting }: Case) {
  const reason = result?.error ?? (waiting && `No worker can serve this: ${waiting}`);
  return (
    <>
      <span className="tags">
        {result?.status === "ok" && <ProvenanceTag provenance={result.provenance} labels={labels} />}
        {result?.reused && <Tag title={`Taken from run ${result.reused_from}`}>reused</Tag>}
        {result?.status !== "unsupported" && <Caveats of={labels} />}
      </span>
      {reason && <span className="reason">{reason}</span>}
    </>
  );
}

/** Targets and seeds show only where some case departs from the default. */
function departures(cases: Case[]): Column<Case>[] {
  return [
    ...(cases.some(({ axes }) => axes.target !== tables.default_target)
      ? [text("target", "Target", ({ labels }) => labels.at.target)]
      : []),
    ...(cases.some(({ axes }) => axes.seed !== 1)
      ? [text("seed", "Seed", ({ axes }) => String(axes.seed))]
      : []),
  ];
}

export function caseColumns(cases: Case[], wanted: Metric[]): Column<Case>[] {
  const metrics = metricsOn(cases.map(({ axes }) => axes)).filter((metric) => wanted.includes(metric));
  return [
    {
      id: "run_id",
      header: "Run",
      numeric: true,
      cell: ({ id }) => <Link to={`/runs/${id}`}>{id}</Link>,
      value: ({ id }) => id,
    },
    text("family", "Family", ({ axes }) => axes.family),
    {
      id: "variant",
      header: "Variant",
      cell: ({ axes }) => <VariantName name={axes.variant} />,
      value: ({ axes }) => axes.variant,
    },
    ...(cases.some(ORIGIN.of) ? [ORIGIN] : []),
    {
      id: "shares",
      header: "Shares (order)",
      numeric: true,
      cell: ({ axes }) => (
        <>
          {axes.shares} <span className="muted">({axes.order})</span>
        </>
      ),
      value: ({ axes }) => axes.shares,
    },
    ...SETTINGS.filter(({ of }) => cases.some(of)),
    ...departures(cases),
    {
      id: "status",
      header: "Status",
      cell: ({ result, state = "finished" }) => <StateLight state={result?.status ?? state} />,
      value: ({ result, state }) => result?.status ?? state,
    },
    ...metrics.map<Column<Case>>((metric) => ({
      id: metric,
      header: labelOf(metric),
      numeric: true,
      cell: ({ result }) => (
        <>
          {count(result?.[metric])}
          {result && metric === metricsOn([result])[0] && <Badges of={result} />}
        </>
      ),
      value: ({ result }) => result?.[metric],
    })),
    ...(cases.some(({ result }) => result?.overhead) ? [OVERHEAD] : []),
    ...(cases.some(({ result }) => result?.modelled) ? BESIDE_THE_MODEL : []),
    { id: "remarks", header: "Remarks", cell: remarks },
  ];
}
