import { useUrlState } from "../lib/hooks";
import { ButtonLink } from "../ui/buttons";
import { optionsOf, Segmented, Select, ShowMore } from "../ui/controls";
import { Page } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";
import { FindingsTable } from "./FindingsTable";
import { useFindings, useProjects } from "./queries";

const STATES = ["open", "accepted", "fixed", "superseded", "all"] as const;

export function FindingsPage() {
  const url = useUrlState();
  const states = url.control("state", optionsOf(STATES));
  const state = states.value;
  const project = url.search.get("project") ?? "";
  const projects = (useProjects().data ?? []).map(({ id, name }) => ({ value: id, label: name }));
  const query = useFindings(project || undefined, state === "all" ? undefined : state);
  return (
    <Page
      title="Findings"
      lead="A finding is open until it is accepted with a reason, a later commit undoes it, or a rewrite drops its commit."
    >
      <div className="controls">
        <Select
          label="Project"
          options={[{ value: "", label: "All" }, ...projects]}
          value={project}
          onChange={(chosen) => url.update({ project: chosen || null })}
        />
        <Segmented label="State" {...states} />
      </div>
      <Loaded query={query}>
        {({ pages }) =>
          pages[0]?.items.length ? (
            <FindingsTable findings={pages.flatMap(({ items }) => items)} />
          ) : (
            <Empty
              title={state === "all" ? "There are no findings" : `No finding is ${state}`}
              action={<ButtonLink to="/projects">Projects</ButtonLink>}
            />
          )
        }
      </Loaded>
      <ShowMore pages={query} />
    </Page>
  );
}
