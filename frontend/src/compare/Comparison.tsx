import { ChevronLeft, ChevronRight } from "lucide-react";
import { useMemo } from "react";
import type { Scope } from "../api/queries";
import type { Plot } from "../api/types";
import { Figure } from "../figures/Figure";
import { useVariantSlots } from "../figures/Key";
import { Values } from "../figures/Values";
import { count, plural } from "../lib/format";
import { link, type UrlState, usePinned, useUrlState } from "../lib/hooks";
import { runFilter } from "../lib/runLinks";
import { ButtonLink, IconButton } from "../ui/buttons";
import { Empty, Loading } from "../ui/states";
import { type Arrangement, PANELS_PER_PAGE } from "./arrange";
import { filterRows, rowsFor, toRows } from "./dimensions";
import { Filters } from "./Filters";
import { MissingRuns, MissingUnmasked } from "./MissingRuns";
import { choicesOf, readSettings, VIEW_NAMES } from "./settings";
import { usePublished } from "./usePublished";
import { ViewControls } from "./ViewControls";
import { draw, metricsFor } from "./views";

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

/** Exactly the runs that the figure draws or divides by. */
function ItsRuns({ ids }: { ids: number[] }) {
  const run = runFilter(ids);
  return run ? (
    <ButtonLink to={link("/results", { run })}>
      Its {plural(ids.length, "run")}: table, CSV and JSON
    </ButtonLink>
  ) : (
    <span className="hint">Filter the figure to get a link to its runs.</span>
  );
}

interface Props {
  plot: Plot;
  scope: Scope;
  families: string[];
  chosenFamilies: string[];
  /** The points are those of the view before. */
  isStale: boolean;
}

/** The URL and the points decide the figure, from which all that is exported or linked here derives. */
export function Comparison({ plot, scope, families, chosenFamilies, isStale }: Props) {
  const url = useUrlState();
  const slotOf = useVariantSlots();
  const ofAllTargets = useMemo(() => toRows(plot), [plot]);
  const view = url.choice("view", VIEW_NAMES);
  const metrics = useMemo(() => metricsFor(view, ofAllTargets), [view, ofAllTargets]);
  const metric = url.choice("metric", metrics);
  const all = useMemo(() => rowsFor(metric, ofAllTargets), [metric, ofAllTargets]);
  const choices = useMemo(() => choicesOf(all, metrics), [all, metrics]);
  const rows = useMemo(() => filterRows(all, url.search), [all, url.search]);
  const read = useMemo(() => readSettings(url, choices, rows), [url, choices, rows]);
  const published = usePublished(scope, metric, view === "scaling" && url.search.get("published") !== "hide");
  const settings = useMemo(() => ({ ...read, slotOf, published }), [read, slotOf, published]);
  const drawing = useMemo(() => (rows.length ? draw(rows, all, settings) : null), [rows, all, settings]);
  usePinned(isStale ? {} : { metric: metric === "cycles" ? undefined : metric, baseline: settings.baseline });
  return (
    <>
      <div className="console plate">
        <Filters rows={all} {...{ url, families, chosenFamilies }} />
        <ViewControls {...{ settings, choices, url }} />
      </div>
      {drawing ? (
        <>
          <Pager arrangement={drawing.arrangement} url={url} />
          <Figure figure={drawing.figure} />
          {view === "overhead" && !isStale && <MissingUnmasked {...{ settings, rows, all }} />}
          <Values figure={drawing.figure} />
          <div>
            <ItsRuns ids={drawing.runIds} />
          </div>
        </>
      ) : isStale ? (
        <Loading />
      ) : rows.length ? (
        <MissingRuns {...{ settings, rows, all }} />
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
