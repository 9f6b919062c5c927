import { Link } from "react-router";
import { labelOf } from "../api/tables";
import { count } from "../lib/format";
import { link } from "../lib/hooks";
import type { Column } from "../ui/DataTable";
import { Records } from "../ui/Records";
import { ProvenanceTag, Tag, VirtualBoardTag } from "../ui/Tags";
import { change, commitsLink, short } from "./labels";
import { CommitName, VerdictLight } from "./parts";
import type { Finding } from "./queries";
import { Decisions, Triage } from "./Triage";

function State({ finding }: { finding: Finding }) {
  const { state, fixed_by, project } = finding;
  return (
    <div className="lines">
      <span>
        <Tag tone={state === "open" ? "bad" : state === "fixed" ? "good" : "plain"}>{state}</Tag>{" "}
        {state === "fixed" && <Link to={commitsLink(project, fixed_by)}>by {short(fixed_by)}</Link>}
      </span>
      <Decisions finding={finding} />
      <Triage finding={finding} />
    </div>
  );
}

const COLUMNS: Column<Finding>[] = [
  {
    header: "Commit",
    cell: ({ project, project_name, commit, key }) => (
      <div className="lines">
        <Link to={commitsLink(project, commit.sha, key)}>
          <CommitName commit={commit} />
        </Link>
        <span className="hint">{`${project_name}, by ${commit.author}`}</span>
      </div>
    ),
  },
  {
    header: "Finding",
    cell: ({ kind, reason }) => (
      <div className="lines">
        <VerdictLight verdict={kind} />
        <span className="hint">{reason.split("\n")[0]}</span>
      </div>
    ),
  },
  {
    header: "Series",
    cell: ({ project, series, metric, environment, labels }) => (
      <div className="lines">
        <Link to={link(`/projects/${project}`, { series, metric })}>{labels.case}</Link>
        <span className="hint">
          {metric && labelOf(metric)} <ProvenanceTag provenance={environment.provenance} labels={labels} />{" "}
          {labels.virtual_board && <VirtualBoardTag />}
        </span>
      </div>
    ),
  },
  {
    header: "Change",
    numeric: true,
    cell: ({ before, after }) => (
      <>
        {change(before, after)}
        {after !== null && <div className="hint">{`${count(before)} to ${count(after)}`}</div>}
      </>
    ),
  },
  { header: "Mostly in", cell: (finding) => <span className="name">{finding.function ?? "–"}</span> },
  // The key keeps a half-typed reason from passing to the finding that takes this row.
  { header: "State", cell: (finding) => <State key={finding.id} finding={finding} /> },
];

export function FindingsTable({ findings }: { findings: Finding[] }) {
  return <Records label="Findings" rows={findings} columns={COLUMNS} />;
}
