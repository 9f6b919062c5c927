import { RefreshCw } from "lucide-react";
import { Link, useNavigate } from "react-router";
import { body, client } from "../api/client";
import { COSTS, isCircuit, labelOf, targetNamed } from "../api/tables";
import { VIRTUAL_BOARD_NOTE } from "../boards/labels";
import { count, words } from "../lib/format";
import { link, useUrlState } from "../lib/hooks";
import { Button } from "../ui/buttons";
import { optionsOf, Segmented, Select } from "../ui/controls";
import { type Column, DataTable } from "../ui/DataTable";
import { CodeBlock, Facts, Page, Section } from "../ui/layout";
import { Permitted } from "../ui/Permitted";
import { Records } from "../ui/Records";
import { Empty, Failure, Loaded, Notices } from "../ui/states";
import { CommitPicker } from "./CommitPicker";
import { DifferenceFlame } from "./DifferenceFlame";
import { change, PROJECTS, short } from "./labels";
import { OfProject } from "./OfProject";
import { CommitName, VerdictLight } from "./parts";
import {
  type CaseComparison,
  type Comparison,
  type Project,
  useCallDifference,
  useChange,
  useComparison,
} from "./queries";

type Numbers = { base: number | null; head: number };
const NUMBERS: Column<Numbers>[] = [
  { header: "Base", numeric: true, cell: ({ base }) => count(base) },
  { header: "Head", numeric: true, cell: ({ head }) => count(head) },
  { header: "Change", numeric: true, cell: ({ base, head }) => change(base, head) },
];
const functionName = (row: { function: string | null }) => (
  <span className="name">{row.function ?? "–"}</span>
);
const METRIC_COLUMNS: Column<CaseComparison["metrics"][number]>[] = [
  { header: "Metric", cell: ({ metric }) => labelOf(metric) },
  ...NUMBERS,
  { header: "Verdict", cell: ({ verdict }) => <VerdictLight verdict={verdict} /> },
  { header: "Mostly in", cell: functionName },
  {
    header: "Budget",
    cell: ({ reason, p_value }) =>
      [reason, p_value !== null && `p = ${p_value.toPrecision(2)}`].filter(Boolean).join("; "),
  },
];
const FUNCTION_COLUMNS: Column<CaseComparison["functions"][number]>[] = [
  { header: "Function", cell: functionName },
  {
    header: "Its own part of",
    cell: ({ metric }) => (metric === "stack_bytes" ? "Stack frame bytes" : labelOf(metric)),
  },
  ...NUMBERS,
];

function Flame({ base, head }: { base: number; head: number }) {
  const cost = useUrlState().control("cost", optionsOf(COSTS, labelOf));

  return (
    <Section title="Where it changed" aside={<Segmented look="bare" label="Cost" {...cost} />}>
      <Loaded
        query={useCallDifference(base, head)}
        missing={<Empty title="A run's profile has been pruned" />}
      >
        {(tree) => <DifferenceFlame tree={tree} cost={cost.value} />}
      </Loaded>
    </Section>
  );
}

function CaseView({ shown, conditions }: { shown: CaseComparison; conditions?: string }) {
  const { base_run_id: base, head_run_id: head, reason, metrics, functions } = shown;
  const hasProfiles = !isCircuit(shown.environment) && !targetNamed(shown.environment.target)?.needs_board;
  const run = (id: number | null) => id !== null && <Link to={`/runs/${id}`}>{id}</Link>;
  return (
    <>
      <Facts
        facts={[
          ["Conditions", conditions],
          ["Base run", run(base)],
          ["Head run", run(head)],
          ["Last worked at", shown.baseline_commit && short(shown.baseline_commit)],
        ]}
      />
      {shown.leak && <CodeBlock label="Leak" text={shown.leak} />}
      {shown.weakened && <CodeBlock label="Weakened leakage test" text={shown.weakened} />}
      {Object.entries(shown.lost_verdicts).map(([name, loss]) => (
        <CodeBlock key={name} label="Lost verdict" text={loss} />
      ))}
      {shown.unknown && <CodeBlock label="Undecided proof" text={shown.unknown} />}
      {reason && <CodeBlock label={words(shown.verdict)} text={reason} />}
      {metrics.length > 0 && <Records label="Metrics" rows={metrics} columns={METRIC_COLUMNS} />}
      {!reason && hasProfiles && base !== null && head !== null && <Flame {...{ base, head }} />}
      {functions.length > 0 && (
        <Section title="By function">
          <DataTable label="Changes by function" rows={functions} columns={FUNCTION_COLUMNS} />
        </Section>
      )}
    </>
  );
}

function ComparisonView({ comparison }: { comparison: Comparison }) {
  const { base, head, verdict, cases, loosened, notes, labels } = comparison;
  const url = useUrlState();
  const shown =
    cases.find(({ key }) => key === url.search.get("case")) ?? cases.find((each) => each.verdict === verdict);
  return (
    <>
      <Facts
        facts={[
          ["Base", <CommitName commit={base} />],
          ["Head", <CommitName commit={head} />],
          ["Verdict", <VerdictLight verdict={verdict} />],
        ]}
      />
      <Notices tone="warn" title="A budget was loosened" texts={loosened} />
      <Notices
        tone="warn"
        texts={labels.some((each) => each.virtual_board) ? [...notes, VIRTUAL_BOARD_NOTE] : notes}
      />
      {shown && (
        <>
          <div className="controls series-controls">
            <Select
              label="Case"
              options={cases.map((each, index) => ({
                value: each.key,
                label: `${labels[index]?.distinct}: ${words(each.verdict)}`,
              }))}
              value={shown.key}
              onChange={(key) => url.update({ case: key, zoom: null })}
            />
          </div>
          <CaseView shown={shown} conditions={labels[cases.indexOf(shown)]?.conditions} />
        </>
      )}
    </>
  );
}

function MeasureAgain({ project, commit }: { project: string; commit: string }) {
  const navigate = useNavigate();
  const request = useChange();
  async function ask() {
    const params = { path: { project }, query: { again: commit } };
    await body(client.POST("/api/v1/projects/{project}/sync", { params }));
    await navigate(link(`/projects/${project}`, { tab: "commits" }));
  }
  return (
    <>
      <Permitted scope="submit">
        {" "}
        <Button disabled={request.isPending} onClick={() => request.mutate(ask)}>
          <RefreshCw aria-hidden /> Measure again from here
        </Button>
      </Permitted>
      <Failure error={request.error} title="The server was not asked" />
    </>
  );
}

const titled = (name: string) => (/^[0-9a-f]{40,}$/.test(name) ? short(name) : name);

function TwoCommits({ project }: { project: Project }) {
  const url = useUrlState();
  const [base, head] = [url.search.get("base") ?? "", url.search.get("head") ?? ""];
  const query = useComparison(project.id, base || undefined, head);
  const sha = query.data?.head.sha;
  const title = base ? `${titled(head)} against ${titled(base)}` : `The verdict on ${titled(head)}`;
  return (
    <Page
      title={head ? title : "Two commits"}
      trail={[PROJECTS, { label: project.name, to: `/projects/${project.id}` }]}
      actions={project.watched && sha && <MeasureAgain project={project.id} commit={sha} />}
    >
      <CommitPicker
        key={`${base} ${head}`}
        project={project}
        shown={{ base, head }}
        onChoose={(names) =>
          url.update({ base: names.base.trim() || null, head: names.head.trim() || null, zoom: null })
        }
      />
      {head ? (
        <Loaded query={query}>{(comparison) => <ComparisonView comparison={comparison} />}</Loaded>
      ) : (
        <Empty title="Choose a head commit">Without a base, it is shown as it was judged.</Empty>
      )}
    </Page>
  );
}

export function TwoCommitsPage() {
  return (
    <OfProject path="/projects/:project/compare">{(project) => <TwoCommits project={project} />}</OfProject>
  );
}
