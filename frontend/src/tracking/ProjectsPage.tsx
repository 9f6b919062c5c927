import { Link } from "react-router";
import { count, dateTime } from "../lib/format";
import { link } from "../lib/hooks";
import type { Column } from "../ui/DataTable";
import { Page, Section } from "../ui/layout";
import { Permitted } from "../ui/Permitted";
import { Records } from "../ui/Records";
import { Empty, Loaded } from "../ui/states";
import { ProjectState } from "./parts";
import { ProjectForm } from "./ProjectForm";
import { type Project, useProjects } from "./queries";

const COLUMNS: Column<Project>[] = [
  { header: "Project", cell: ({ id, name }) => <Link to={`/projects/${id}`}>{name}</Link> },
  { header: "Repository", cell: ({ url }) => <span className="name">{url}</span> },
  { header: "Branch", cell: ({ branch }) => branch ?? "default" },
  { header: "State", cell: (project) => <ProjectState project={project} /> },
  { header: "Commits", numeric: true, cell: ({ commits }) => count(commits) },
  {
    header: "Open findings",
    numeric: true,
    cell: ({ id, open_findings }) => (
      <Link to={link("/findings", { project: id })}>{count(open_findings)}</Link>
    ),
  },
  { header: "Last looked at", cell: ({ synced_at }) => (synced_at ? dateTime(synced_at) : "–") },
];

export function ProjectsPage() {
  return (
    <Page
      title="Projects"
      lead="Each new commit of a project is measured and judged against the one before it."
    >
      <Loaded query={useProjects()}>
        {(projects) =>
          projects.length ? (
            <Records label="Projects" rows={projects} columns={COLUMNS} />
          ) : (
            <Empty title="No repository is tracked yet">
              Register one that has a maskbench.toml, or run <code>maskbench track</code> in it.
            </Empty>
          )
        }
      </Loaded>
      <Section title="Register a repository">
        <Permitted scope="admin">
          <ProjectForm />
        </Permitted>
      </Section>
    </Page>
  );
}
