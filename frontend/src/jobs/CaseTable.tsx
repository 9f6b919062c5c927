import { type ComponentProps, useMemo } from "react";
import { Link } from "react-router";
import { labelOf, type Metric, metricsOn, tables } from "../api/tables";
import type { Labels, Result, RunSpec } from "../api/types";
import { VariantName } from "../figures/Key";
import { unique } from "../lib/collections";
import { count, pairs, ratio, signedPercent } from "../lib/format";
import { Badges } from "../ui/Badges";
import type { Column } from "../ui/DataTable";
import { Records } from "../ui/Records";
import { Caveats, ProvenanceTag, StateLight, Tag } from "../ui/Tags";
import "./cases.css";

/** A run before or after it has a result. */
export interface Case {
  id: number;
  axes: RunSpec | Result;
  result: Result | null;
  labels: Labels;
  state?: "queued" | "running" | "finished";
  waiting?: string | null;
}

/** The phrases of a case's parameters and environment. The default target and seed go unsaid. */
function settingsOf({ axes, labels: { at } }: Case): string[] {
  return [
    ...pairs(axes.params),
    at.profile,
    at.rng && `rng ${at.rng}`,
    at.toolchain,
    at.flags,
    axes.target !== tables.default_target && at.target,
    axes.seed !== 1 && `seed ${axes.seed}`,
  ].filter((phrase): phrase is string => Boolean(phrase));
}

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

function Subject({ axes, labels }: Case) {
  // The origin is the part of the code's names that its job needed to tell it apart, or a profile's file.
  const origin = labels.at.origin?.split(" ").every((name) => labels.code.includes(name))
    ? ""
    : labels.at.origin;
  const details = [labels.code, origin, labels.at.bindings].filter(Boolean).join(", ");
  return (
    <div className="case-subject">
      <VariantName name={axes.variant} />
      {details && <div className="name muted">{details}</div>}
    </div>
  );
}

function Remarks({ labels, result }: Case) {
  return (
    <span className="case-remarks">
      {result?.status === "ok" && <ProvenanceTag provenance={result.provenance} labels={labels} />}
      {result?.reused && <Tag title={`Taken from run ${result.reused_from}`}>reused</Tag>}
      {result?.status !== "unsupported" && <Caveats of={labels} />}
      {result && <Badges of={result} />}
    </span>
  );
}

function reasonOf({ result, waiting }: Case) {
  const reason = result?.error ?? (waiting && `No worker can serve this: ${waiting}`);
  return reason && <span className="case-reason">{reason}</span>;
}

function columnsOf(cases: Case[], wanted: Metric[], shared: string[]): Column<Case>[] {
  const [main, ...others] = metricsOn(cases.map(({ axes }) => axes))
    .filter((metric) => wanted.includes(metric))
    .map<Column<Case>>((metric) => ({
      id: metric,
      header: labelOf(metric),
      numeric: true,
      cell: ({ result }) =>
        result?.[metric] == null ? <span className="absent">–</span> : count(result[metric]),
      value: ({ result }) => result?.[metric],
    }));
  const ownSettings = (each: Case) => settingsOf(each).filter((phrase) => !shared.includes(phrase));
  const settings: Column<Case> = {
    id: "settings",
    header: "Settings",
    cell: (each) => (
      <span className="case-settings name">
        {ownSettings(each).map((phrase) => (
          <span key={phrase}>{phrase} </span>
        ))}
      </span>
    ),
  };
  return [
    {
      id: "run_id",
      header: "Run",
      numeric: true,
      cell: ({ id }) => <Link to={`/runs/${id}`}>{id}</Link>,
      value: ({ id }) => id,
    },
    {
      id: "family",
      header: "Family",
      cell: ({ axes }) => <span className="name">{axes.family}</span>,
      value: ({ axes }) => axes.family,
    },
    { id: "variant", header: "Variant", cell: Subject, value: ({ axes }) => axes.variant },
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
    ...(cases.some((each) => ownSettings(each).length) ? [settings] : []),
    {
      id: "status",
      header: "Status",
      cell: ({ result, state = "finished" }) => <StateLight state={result?.status ?? state} />,
      value: ({ result, state }) => result?.status ?? state,
    },
    ...(main ? [main] : []),
    { id: "remarks", header: "Remarks", cell: Remarks },
    ...others,
    ...(cases.some(({ result }) => result?.overhead) ? [OVERHEAD] : []),
    ...(cases.some(({ result }) => result?.modelled) ? BESIDE_THE_MODEL : []),
  ];
}

interface Props extends Pick<ComponentProps<typeof Records>, "label" | "sort"> {
  cases: Case[];
  metrics: () => Metric[];
}

/** What all cases share is said once, so that status, main cost and the reason of a failure stay in view. */
export function CaseTable({ cases, metrics, ...table }: Props) {
  const { shared, columns } = useMemo(() => {
    const all = cases.map(settingsOf);
    const shared = unique(all[0] ?? []).filter((phrase) => all.every((each) => each.includes(phrase)));
    return { shared, columns: columnsOf(cases, metrics(), shared) };
  }, [cases, metrics]);
  const caption = shared.length > 0 && `All rows: ${shared.join(" · ")}`;
  return (
    <div className="cases">
      <Records {...table} rows={cases} {...{ columns, caption }} detail={reasonOf} />
    </div>
  );
}
