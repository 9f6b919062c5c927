import { ChevronLeft, ChevronRight, X } from "lucide-react";
import { useEffect, useMemo } from "react";
import { type PlotQuery, useFacets, usePoints, useResults } from "../api/queries";
import type { Plot } from "../api/types";
import { Figure } from "../figures/Figure";
import { useVariantSlots } from "../figures/Key";
import { Values } from "../figures/Values";
import { count, plural } from "../lib/format";
import { isId, link, type UrlState, useUrlState } from "../lib/hooks";
import { QuickTour } from "../pages/QuickTour";
import { Button, ButtonLink, IconButton } from "../ui/buttons";
import { labelled, Segmented } from "../ui/controls";
import { Page } from "../ui/layout";
import { Empty, Loaded, Loading, Notice } from "../ui/states";
import { type Arrangement, PANELS_PER_PAGE } from "./arrange";
import { chosenIn, filterRows, rowsFor, toRows } from "./dimensions";
import { Filters } from "./Filters";
import { MissingRuns } from "./MissingRuns";
import { choicesOf, readSettings, VIEW_NAMES } from "./settings";
import { usePublished } from "./usePublished";
import { ViewControls } from "./ViewControls";
import { draw, metricsFor, VIEWS } from "./views";

const FRESH_VIEW = { page: null, xscale: null, yscale: null };

function Pager({ arrangement: { page, panelCount }, url }: { arrangement: Arrangement; url: UrlState }) {
  const pages = Math.ceil(panelCount / PANELS_PER_PAGE);
  const turn = (to: number) => ({
    disabled: to < 0 || to >= pages,
    onClick: () => url.update({ page: String(to + 1) }),
  });
  return (
    pages > 1 && (
      <div className="pager">
        <span className="muted">
          Page {page + 1} of {pages}. Filters narrow these {count(panelCount)} panels.
        </span>
        <IconButton icon={ChevronLeft} label="Previous panels" {...turn(page - 1)} />
        <IconButton icon={ChevronRight} label="Next panels" {...turn(page + 1)} />
      </div>
    )
  );
}

interface ComparisonProps {
  plot: Plot;
  scope: Pick<PlotQuery, "job" | "family">;
  families: string[];
  chosenFamilies: string[];
  /** The points are those of the view before. */
  isStale: boolean;
}

function Comparison({ plot, scope, families, chosenFamilies, isStale }: ComparisonProps) {
  const url = useUrlState();
  const slotOf = useVariantSlots();
  const ofAllTargets = useMemo(() => toRows(plot), [plot]);
  const view = url.choice("view", VIEW_NAMES);
  const metrics = useMemo(() => metricsFor(view, ofAllTargets), [view, ofAllTargets]);
  const metric = url.choice("metric", metrics);
  const all = useMemo(() => rowsFor(metric, ofAllTargets), [metric, ofAllTargets]);
  const choices = useMemo(() => choicesOf(all, metrics), [all, metrics]);
  const rows = useMemo(() => filterRows(all, url.search), [all, url.search]);
  const read = useMemo(() => readSettings(url, choices), [url, choices]);
  const published = usePublished(
    scope,
    read.metric,
    read.view === "scaling" && url.search.get("published") !== "hide",
  );
  const settings = useMemo(() => ({ ...read, slotOf, published }), [read, slotOf, published]);
  const drawing = useMemo(() => (rows.length ? draw(rows, all, settings) : null), [rows, all, settings]);
  const baseline = url.search.get("baseline");
  return (
    <>
      <div className="console plate">
        <Filters rows={all} {...{ url, families, chosenFamilies }} />
        <ViewControls {...{ settings, choices, url }} />
      </div>
      {settings.view === "ratio" && baseline && baseline !== settings.baseline && rows.length > 0 && (
        <Notice tone="warn">
          There is no result of the baseline “{baseline}” here, so another stands in.
        </Notice>
      )}
      {drawing ? (
        <>
          <Pager arrangement={drawing.arrangement} url={url} />
          <Figure figure={drawing.figure} />
          <Values figure={drawing.figure} />
        </>
      ) : isStale ? (
        <Loading />
      ) : rows.length ? (
        <MissingRuns view={settings.view} rows={rows} />
      ) : ofAllTargets.length && !all.length ? (
        <Empty title="This view is for firmware">Scaling, Ratio and Trade-off show hardware too.</Empty>
      ) : (
        <Empty
          title="No result passes these filters"
          action={<ButtonLink to="/compare">Reset the view</ButtonLink>}
        >
          If you followed a link, it may name runs that this server does not have.
        </Empty>
      )}
    </>
  );
}

function FamilyComparison({
  jobs,
  families,
  fallback,
}: {
  jobs: number[];
  families: string[];
  fallback: string;
}) {
  const url = useUrlState();
  const chosenFamilies = chosenIn(url.search, "family") ?? [fallback];
  const view = url.choice("view", VIEW_NAMES);
  // A copied link must still show this family after another has been run.
  useEffect(() => {
    if (!url.search.has("family")) url.update({ family: fallback }, { replace: true });
  }, [url, fallback]);
  // No family has an empty name, whereas no name at all would ask for every family.
  const scope = { job: jobs, family: chosenFamilies.length ? chosenFamilies : [""] };
  // These two views need the field of the same name, which costs the server more than the rest.
  const query = usePoints({ ...scope, field: view === "components" || view === "overhead" ? [view] : [] });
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
          <Comparison {...{ plot, scope, families, chosenFamilies }} isStale={query.isPlaceholderData} />
        </div>
      )}
    </Loaded>
  );
}

export function ComparePage() {
  const url = useUrlState();
  const jobs = url.search.getAll("job").filter(isId).map(Number);
  const facets = useFacets({ job: jobs, status: ["ok"] });
  const newest = useResults({ job: jobs, status: ["ok"], sort: "-run_id", limit: 1 });
  const families = (facets.data?.values.family ?? []).map(String);
  const fallback = newest.data?.pages[0]?.items[0]?.family;
  const ofJobs = `job ${jobs.join(", ")}`;
  return (
    <Page
      title="Compare"
      actions={
        <>
          {jobs.length > 0 && (
            <Button onClick={() => url.update({ job: null, page: null })}>
              Only {ofJobs} <X aria-label="Remove" />
            </Button>
          )}
          <ButtonLink
            to={link("/results", {
              job: jobs.map(String),
              family: chosenIn(url.search, "family") ?? fallback ?? null,
            })}
          >
            Table, CSV and JSON
          </ButtonLink>
        </>
      }
    >
      <Loaded query={newest}>
        {() =>
          fallback ? (
            <>
              <Segmented look="tabs" label="View" {...url.control("view", labelled(VIEWS), FRESH_VIEW)} />
              <FamilyComparison {...{ jobs, families, fallback }} />
            </>
          ) : jobs.length ? (
            <Empty
              title={`This server has no numbers from ${ofJobs}`}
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
