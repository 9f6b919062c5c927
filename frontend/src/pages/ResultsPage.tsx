import { useMemo } from "react";
import { API } from "../api/client";
import { type ResultQuery, useFacets, useResults } from "../api/queries";
import { metricsThat, tables } from "../api/tables";
import type { Labels } from "../api/types";
import { BundleButton } from "../exports/buttons";
import { chosenIn, inUrl } from "../compare/dimensions";
import { showVariant } from "../compare/Filters";
import { caseColumns } from "../jobs/caseColumns";
import { groupBy } from "../lib/collections";
import { naturalOrder, plural, words } from "../lib/format";
import { type Changes, link, type UrlState, useUrlState } from "../lib/hooks";
import { ButtonLink, DownloadLink } from "../ui/buttons";
import { ShowMore } from "../ui/controls";
import { DataTable } from "../ui/DataTable";
import { Page } from "../ui/layout";
import { MultiSelect } from "../ui/MultiSelect";
import { Empty, Loaded } from "../ui/states";
import { QuickTour } from "./QuickTour";

const PLAIN_FILTERS = [
  "family",
  "variant",
  "shares",
  "profile",
  "rng",
  "toolchain",
  "flag",
  "target",
  "provenance",
  "model_version",
  "seed",
  "claim",
];
/** The API takes these as `name=value`. Here each name is a filter of its own, such as `param.bits`. */
const PAIRED_FILTERS = ["param", "binding"];

export function ExportLinks({ query }: { query: Changes }) {
  const links = ["csv", "json"].map((format) => (
    <DownloadLink key={format} href={link(`${API}/results/export`, { ...query, format })}>
      {format.toUpperCase()}
    </DownloadLink>
  ));
  return [...links, <BundleButton key="bundle" query={query} />];
}

function filtersOf(values: Record<string, unknown[]>) {
  const texts = (name: string) => (values[name] ?? []).map(String).sort(naturalOrder);
  const plain = PLAIN_FILTERS.map((id) => ({ id, label: words(id), options: texts(id) }));
  const paired = PAIRED_FILTERS.flatMap((kind) =>
    [...groupBy(texts(kind), (pair) => pair.slice(0, pair.indexOf("=")))].map(([name, all]) => ({
      id: `${kind}.${name}`,
      label: kind === "binding" ? `bind ${name}` : name,
      options: all.map((pair) => pair.slice(name.length + 1)),
    })),
  );
  return [{ id: "status", label: "status", options: tables.statuses }, ...plain, ...paired];
}

/** The URL's filters as the API takes them, or null if one of them lets nothing pass. */
function queryOf(search: URLSearchParams): Record<string, string[]> | null {
  const query: Record<string, string[]> = {};
  for (const key of new Set(search.keys())) {
    const [kind = "", ...name] = key.split(".");
    const isPaired = PAIRED_FILTERS.includes(kind) && name.length > 0;
    if (!isPaired && !["job", "status", ...PLAIN_FILTERS].includes(key)) continue;
    const chosen = chosenIn(search, key) ?? [];
    if (!chosen.length) return null;
    (query[kind] ??= []).push(...chosen.map((value) => (isPaired ? `${name.join(".")}=${value}` : value)));
  }
  return query;
}

function NoMatch() {
  return (
    <Empty
      title="No result passes these filters"
      action={<ButtonLink to="/results">Clear the filters</ButtonLink>}
    />
  );
}

function Table({ query, sort, url }: { query: Record<string, string[]>; sort: string; url: UrlState }) {
  const results = useResults({ ...query, sort } as ResultQuery);
  const rows = useMemo(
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
  const columns = useMemo(
    () =>
      caseColumns(
        rows,
        metricsThat(({ is_minor, budget, operation }) => !operation && (!is_minor || budget === "no_rise")),
      ),
    [rows],
  );
  return (
    <Loaded query={results}>
      {() =>
        rows.length ? (
          <>
            <DataTable
              label="Results"
              {...{ rows, columns }}
              sort={{ by: sort, onChange: (by) => url.update({ sort: by }), onServer: true }}
            />
            <p className="hint" role="status">
              {results.hasNextPage
                ? `The first ${plural(rows.length, "result")}. An export holds them all.`
                : `${plural(rows.length, "result")}.`}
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

export function ResultsPage() {
  const url = useUrlState();
  const query = queryOf(url.search);
  const sort = url.search.get("sort") ?? "-run_id";
  const everything = useFacets().data?.values ?? {};
  const ofFamilies = useFacets({ family: query?.family }).data?.values ?? everything;
  const jobs = url.search.getAll("job");
  const filters = [
    ...(jobs.length ? [{ id: "job", label: "job", options: jobs }] : []),
    ...filtersOf({ ...ofFamilies, family: everything.family ?? [] }),
  ];
  return (
    <Page title="Results" actions={query && <ExportLinks query={{ ...query, sort }} />}>
      <div className="filters" role="group" aria-label="Filters">
        {filters
          .filter(({ id, options }) => options.length > 1 || url.search.has(id))
          .map(({ id, ...filter }) => (
            <MultiSelect
              key={id}
              {...filter}
              chosen={chosenIn(url.search, id)}
              onChange={(chosen) => url.update({ [id]: inUrl(chosen) })}
              show={id === "variant" ? showVariant : undefined}
            />
          ))}
      </div>
      {query ? <Table {...{ query, sort, url }} /> : <NoMatch />}
    </Page>
  );
}
