import { RefreshCw } from "lucide-react";
import { useMemo } from "react";
import { Link, useNavigate } from "react-router";
import { API, body, client } from "../api/client";
import { labelOf, metricsThat } from "../api/tables";
import { Figure } from "../figures/Figure";
import { dateTime, plural } from "../lib/format";
import { link, useUrlState } from "../lib/hooks";
import { Button, ButtonLink } from "../ui/buttons";
import { labelled, optionsOf, Segmented, Select, ShowMore } from "../ui/controls";
import type { Column } from "../ui/DataTable";
import { CodeBlock, Page, Section } from "../ui/layout";
import { Permitted } from "../ui/Permitted";
import { Records } from "../ui/Records";
import { Empty, Failure, Loaded, Notice } from "../ui/states";
import { Tag } from "../ui/Tags";
import { FindingsTable } from "./FindingsTable";
import { historyFigure } from "./historyFigure";
import { commitsLink, PROJECTS } from "./labels";
import { OfProject } from "./OfProject";
import { CommitName, ProjectState, VerdictLight } from "./parts";
import { ProjectForm } from "./ProjectForm";
import * as queries from "./queries";
import type { History, Project, Series, TrackedCommit } from "./queries";

const TABS = labelled({ history: "History", commits: "Commits", settings: "Settings" });
const NEWEST_FINDINGS = 50;

function Chart({ project, history }: { project: string; history: History }) {
  const figure = useMemo(() => historyFigure(project, history), [project, history]);
  return (
    <>
      <Figure figure={figure} />
      {history.findings.length > 0 && (
        <Section title="Newest findings in this series">
          <FindingsTable findings={history.findings.slice(-NEWEST_FINDINGS).reverse()} />
        </Section>
      )}
    </>
  );
}

function SeriesView({ project, series }: { project: Project; series: Series[] }) {
  const url = useUrlState();
  const options = series.map(({ id, current, labels }) => ({
    value: id,
    label: labels.distinct + (current ? "" : " (ended)"),
  }));
  const chosen = url.control("series", options);
  const shown = series.find(({ id }) => id === chosen.value);
  const metrics = metricsThat(
    ({ targets, budget, operation }) =>
      targets.includes(shown?.environment.target ?? "") &&
      budget !== "untracked" &&
      (!operation || Boolean(shown?.operations.includes(operation))),
  );
  const metric = url.control("metric", optionsOf(metrics, labelOf));
  return (
    <>
      <div className="controls series-controls">
        <Select label="Series" {...chosen} />
        <Select label="Metric" {...metric} />
      </div>
      <Loaded query={queries.useHistory(project, chosen.value, metric.value)}>
        {(history) => <Chart project={project.id} history={history} />}
      </Loaded>
    </>
  );
}

function Histories({ project }: { project: Project }) {
  return (
    <Loaded query={queries.useSeries(project)}>
      {(series) =>
        series.length ? (
          <SeriesView {...{ project, series }} />
        ) : (
          <Empty title="No commit has been measured yet" />
        )
      }
    </Loaded>
  );
}

function Commits({ project }: { project: Project }) {
  const query = queries.useCommits(project);
  const columns = useMemo<Column<TrackedCommit>[]>(
    () => [
      {
        header: "Commit",
        cell: (commit) => (
          <span className="tags">
            <Link to={commitsLink(project.id, commit.sha)}>
              <CommitName commit={commit} />
            </Link>
            {commit.parents.length > 1 && <Tag>merge</Tag>}
          </span>
        ),
      },
      {
        header: "Verdict",
        cell: ({ verdict, reason, loosened }) => (
          <div className="lines">
            <VerdictLight verdict={verdict} />
            {reason && <span className="hint">{reason.split("\n")[0]}</span>}
            {loosened.map((each) => (
              <span key={each} className="hint">{`loosened: ${each}`}</span>
            ))}
          </div>
        ),
      },
      { header: "Author", cell: ({ author }) => author },
      { header: "Committed", cell: ({ committed_at }) => committed_at && dateTime(committed_at) },
      {
        header: "Job",
        numeric: true,
        cell: ({ job_id }) => job_id && <Link to={`/jobs/${job_id}`}>{job_id}</Link>,
      },
    ],
    [project.id],
  );
  return (
    <>
      <Loaded query={query}>
        {({ pages }) => (
          <Records label="Commits" rows={pages.flatMap(({ items }) => items)} columns={columns} />
        )}
      </Loaded>
      <ShowMore pages={query} />
    </>
  );
}

function Settings({ project }: { project: Project }) {
  const navigate = useNavigate();
  const removal = queries.useChange();
  async function remove() {
    await body(client.DELETE("/api/v1/projects/{project}", queries.ofProject(project.id)));
    await navigate("/projects");
  }
  return (
    <>
      {project.watched ? (
        <>
          <Permitted scope="admin">
            <ProjectForm project={project} />
          </Permitted>
          <Section title="Webhook">
            <CodeBlock
              label="The webhook's URL"
              text={`${location.origin}${API}/projects/${project.id}/webhook`}
            />
            <p className="hint">
              Give this URL and the webhook secret to GitHub, GitLab or Gitea, for push events.
            </p>
          </Section>
        </>
      ) : (
        <Notice tone="info">
          <code>maskbench track</code> recorded this history. Register the repository to have the server
          continue it.
        </Notice>
      )}
      <Failure error={removal.error} title="The project was not removed" />
      <div>
        <Permitted scope="admin">
          <Button
            onClick={() =>
              confirm(`Remove ${project.name} with its history and findings?`) && removal.mutate(remove)
            }
          >
            Remove the project
          </Button>
        </Permitted>
      </div>
    </>
  );
}

function ProjectView({ project }: { project: Project }) {
  const url = useUrlState();
  const tabs = url.control("tab", TABS);
  const tab = tabs.value;
  const sync = queries.useChange();
  const lookNow = () => body(client.POST("/api/v1/projects/{project}/sync", queries.ofProject(project.id)));
  return (
    <Page
      title={project.name}
      trail={[PROJECTS]}
      lead={
        <span className="tags">
          <ProjectState project={project} />
          <span className="wrapped">{`${project.branch ?? "The default branch"} of ${project.url}`}</span>
        </span>
      }
      actions={
        <>
          <ButtonLink to={link("/findings", { project: project.id })}>
            {plural(project.open_findings, "open finding")}
          </ButtonLink>
          <ButtonLink to={commitsLink(project.id, null)}>Compare two commits</ButtonLink>
          {project.watched && (
            <Permitted scope="submit">
              <Button onClick={() => sync.mutate(lookNow)}>
                <RefreshCw aria-hidden /> Look for commits
              </Button>
            </Permitted>
          )}
        </>
      }
    >
      <Failure error={sync.error} title="The server was not asked" />
      {project.error && (
        <Notice tone="bad" title="The last look at the repository failed">
          {project.error}
        </Notice>
      )}
      <Segmented look="tabs" label="View" {...tabs} />
      {tab === "history" && <Histories project={project} />}
      {tab === "commits" && <Commits project={project} />}
      {tab === "settings" && <Settings project={project} />}
    </Page>
  );
}

export function ProjectPage() {
  return <OfProject path="/projects/:project">{(project) => <ProjectView project={project} />}</OfProject>;
}
