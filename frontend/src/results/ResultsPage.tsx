import { X } from "lucide-react";
import { useMemo, useState } from "react";
import { type ResultQuery, useFacets, useResults } from "../api/queries";
import { metricsThat } from "../api/tables";
import type { Labels } from "../api/types";
import { chosenIn, inUrl } from "../compare/dimensions";
import { showVariant } from "../compare/Filters";
import { CaseTable } from "../jobs/CaseTable";
import { PendingJobs } from "../jobs/PendingJobs";
import { plural } from "../lib/format";
import { type UrlState, useUrlState } from "../lib/hooks";
import { QuickTour } from "../pages/QuickTour";
import { Button, ButtonLink } from "../ui/buttons";
import { ShowMore } from "../ui/controls";
import { Page } from "../ui/layout";
import { MultiSelect } from "../ui/MultiSelect";
import { Empty, Loaded } from "../ui/states";
import { ExportLinks } from "./ExportLinks";
import { filtersOf, type Query, queryOf, SCOPES } from "./filters";

const FILTERS_SHOWN_UNASKED = 6;
const LONGEST_SCOPE = 24;

const shownMetrics = () =>
  metricsThat(({ is_minor, budget, operation }) => !operation && (!is_minor || budget === "no_rise"));

function NoMatch() {
  return (
    <Empty
      title="No result passes these filters"
      action={<ButtonLink to="/results">Clear the filters</ButtonLink>}
    />
  );
}

function Table({ query, url }: { query: Query; url: UrlState }) {
  const sort = url.sort("-run_id");
  const results = useResults({ ...query, sort: sort.by } as ResultQuery);
  const cases = useMemo(
    () =>
      results.data?.pages.flatMap(({ items, labels }) =>
        items.map((result) => ({
          id: result.run_id,
          axes: result,
          result,
          labels: labels[result.run_id] as Labels,
        })),
      ) ?? [],
    [results.data],
  );
  return (
    <Loaded query={results}>
      {() =>
        cases.length ? (
          <>
            <CaseTable
              label="Results"
              cases={cases}
              metrics={shownMetrics}
              sort={{ ...sort, onServer: true }}
            />
            <p className="hint" role="status">
              {results.hasNextPage
                ? `The first ${plural(cases.length, "result")}. An export holds them all.`
                : `${plural(cases.length, "result")}.`}
            </p>
            <ShowMore pages={results} />
          </>
        ) : Object.keys(query).length ? (
          <NoMatch />
        ) : (
          <Empty title="There are no results yet" action={<QuickTour />} />
        )
      }
    </Loaded>
  );
}

function Filters({ scope, family, url }: { scope: Query; family?: string[]; url: UrlState }) {
  const [showsAll, setShowsAll] = useState(false);
  const everything = useFacets(scope).data;
  const facets = useFacets({ ...scope, family }).data ?? everything;
  if (!everything || !facets) return null;
  const values = { ...facets.values, family: everything.values.family ?? [] };
  const filters = filtersOf({ ...facets, values }, url.search);
  const shown = filters.filter(
    ({ id }, index) => showsAll || index < FILTERS_SHOWN_UNASKED || url.search.has(id),
  );
  return (
    <div className="filters" role="group" aria-label="Filters">
      {Object.entries(scope).map(([key, ids]) => (
        <Button key={key} look="small" onClick={() => url.update({ [key]: null })}>
          {ids.join().length > LONGEST_SCOPE ? `The ${key}s of the link` : `${key} ${ids.join(", ")}`}
          <X aria-label="Remove" />
        </Button>
      ))}
      {shown.map(({ id, ...filter }) => (
        <MultiSelect
          key={id}
          {...filter}
          chosen={chosenIn(url.search, id)}
          onChange={(chosen) => {
            // Its last option ticked, a filter must not vanish from under the pointer.
            if (filters.findIndex((each) => each.id === id) >= FILTERS_SHOWN_UNASKED) setShowsAll(true);
            url.update({ [id]: inUrl(chosen) });
          }}
          show={id === "variant" ? showVariant : undefined}
        />
      ))}
      {shown.length < filters.length && (
        <button type="button" className="text-button" onClick={() => setShowsAll(true)}>
          {plural(filters.length - shown.length, "more filter")}
        </button>
      )}
    </div>
  );
}

export function ResultsPage() {
  const url = useUrlState();
  const query = queryOf(url.search);
  const scope = Object.fromEntries(
    SCOPES.filter((key) => url.search.has(key)).map((key) => [key, url.search.getAll(key)]),
  );
  const family = query?.family;
  return (
    <Page
      title="Results"
      actions={query && <ExportLinks query={{ ...query, sort: url.sort("-run_id").by }} />}
    >
      <PendingJobs scope={{ ...scope, family }} />
      <Filters {...{ scope, family, url }} />
      {query ? <Table {...{ query, url }} /> : <NoMatch />}
    </Page>
  );
}
