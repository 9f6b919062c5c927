import { Pin, X } from "lucide-react";
import { type Scope, useFacets, usePoints, useResults } from "../api/queries";
import { OtherJob } from "../jobs/OtherJob";
import { PendingJobs } from "../jobs/PendingJobs";
import { plural } from "../lib/format";
import { isId, usePinned, useUrlState } from "../lib/hooks";
import { QuickTour } from "../pages/QuickTour";
import { Button, ButtonLink } from "../ui/buttons";
import { labelled, Segmented } from "../ui/controls";
import { Page } from "../ui/layout";
import { Empty, Loaded, Notice } from "../ui/states";
import { Comparison } from "./Comparison";
import { chosenIn } from "./dimensions";
import { VIEW_NAMES } from "./settings";
import { VIEWS } from "./views";

const FRESH_VIEW = { page: null, xscale: null, yscale: null };

interface FamilyProps {
  scope: Scope;
  families: string[];
  chosenFamilies: string[];
}

function FamilyComparison(props: FamilyProps) {
  const view = useUrlState().choice("view", VIEW_NAMES);
  // These two views need the field of the same name, which costs the server more than the rest.
  const query = usePoints({
    ...props.scope,
    field: view === "components" || view === "overhead" ? [view] : [],
  });
  return (
    <Loaded query={query}>
      {(plot) => (
        <div className="stack" aria-busy={query.isPlaceholderData}>
          {plot.truncated && (
            <Notice tone="warn">
              Only the newest {plural(plot.points.length, "result")} are here. Choose fewer families, or one
              job.
            </Notice>
          )}
          <Comparison {...props} plot={plot} isStale={query.isPlaceholderData} />
        </div>
      )}
    </Loaded>
  );
}

/** Which jobs the page shows, and up to which run. */
function ScopeControls({ jobs, until, newestRun }: { jobs: number[]; until?: number; newestRun?: number }) {
  const url = useUrlState();
  const show = (ids: (number | string)[]) => url.update({ job: ids.map(String), until: null, page: null });
  return (
    <>
      {jobs.map((id) => (
        <Button key={id} onClick={() => show(jobs.filter((other) => other !== id))}>
          Job {id} <X aria-label="Remove" />
        </Button>
      ))}
      <OtherJob jobs={jobs} onChoose={(id) => show([...jobs, id])} />
      {until !== undefined ? (
        <Button onClick={() => url.update({ until: null })}>
          Frozen at run {until} <X aria-label="Remove" />
        </Button>
      ) : (
        newestRun && (
          <Button
            title="The link then shows this figure, whatever is run later"
            onClick={() => url.update({ until: String(newestRun) })}
          >
            <Pin aria-hidden /> Freeze
          </Button>
        )
      )}
    </>
  );
}

export function ComparePage() {
  const url = useUrlState();
  const idsIn = (key: string) => url.search.getAll(key).filter(isId).map(Number);
  const [jobs, until] = [idsIn("job"), idsIn("until")[0]];
  const facets = useFacets({ job: jobs, until, status: ["ok"] });
  const newest = useResults({ job: jobs, until, status: ["ok"], sort: "-run_id", limit: 1 });
  const families = (facets.data?.values.family ?? []).map(String);
  const last = newest.data?.pages[0]?.items[0];
  const isCurrent = !newest.isPlaceholderData && !newest.isFetching;
  usePinned({ family: isCurrent ? last?.family : undefined });
  const chosenFamilies = chosenIn(url.search, "family") ?? (last ? [last.family] : null);
  // No family has an empty name, whereas no name at all would ask for every family.
  const scope = { job: jobs, until, family: chosenFamilies?.length === 0 ? [""] : (chosenFamilies ?? []) };
  return (
    <Page title="Compare" actions={<ScopeControls {...{ jobs, until }} newestRun={last?.run_id} />}>
      <PendingJobs scope={scope} />
      <Loaded query={newest}>
        {() =>
          last && chosenFamilies ? (
            <>
              <Segmented look="tabs" label="View" {...url.control("view", labelled(VIEWS), FRESH_VIEW)} />
              <FamilyComparison {...{ scope, families, chosenFamilies }} />
            </>
          ) : jobs.length ? (
            <Empty
              title={`This server has no numbers from job ${jobs.join(", ")}`}
              action={<ButtonLink to="/jobs">See the jobs</ButtonLink>}
            >
              The job may still be running, may have failed, or may belong to another server.
            </Empty>
          ) : (
            <Empty title="There is nothing to compare yet" action={<QuickTour />}>
              Every point on this page comes from a run on this server.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
