import { useQuery } from "@tanstack/react-query";
import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { body, client } from "../api/client";
import { useCatalogue, useSubmit } from "../api/queries";
import type { PaperCell, PaperTable } from "../api/types";
import { PendingJobs } from "../jobs/PendingJobs";
import { unique } from "../lib/collections";
import { count, plural, ratio, sentence } from "../lib/format";
import { usePinned, useUrlState } from "../lib/hooks";
import { Citation } from "../pages/VariantPage";
import { Button } from "../ui/buttons";
import { optionsOf, Segmented } from "../ui/controls";
import { Facts, Page } from "../ui/layout";
import { Permitted } from "../ui/Permitted";
import { Failure, Loaded, Notice } from "../ui/states";
import { Table } from "../ui/Table";
import { pivot, type PivotRow, quantityOf } from "./pivot";

const printed = new Intl.NumberFormat("en-US", { maximumFractionDigits: 6 });

/** The notes of a table are lettered, since a digit would pass for part of the number. */
const letterOf = (index: number) =>
  String.fromCodePoint(97 + (index % 26)).repeat(1 + Math.floor(index / 26));

function Ours({ ours, differences }: { ours: NonNullable<PaperCell["ours"]>; differences: string[] }) {
  const letters = ours.differences.map((each) => letterOf(differences.indexOf(each))).sort();
  return (
    <>
      {letters.length > 0 && (
        <sup className="difference" title={ours.differences.map(sentence).join(". ")}>
          {letters.join(",")}{" "}
        </sup>
      )}
      <Link to={`/runs/${ours.run_id}`}>{count(ours.value)}</Link>
    </>
  );
}

function Rows({ label, cells, differences }: PivotRow & { differences: string[] }) {
  const line = (kind: string, show: (cell: PaperCell) => ReactNode) => (
    <>
      <td className="kind">{kind}</td>
      {cells.map((cell, index) => (
        <td key={index} className="number">
          {(cell && show(cell)) ?? "–"}
        </td>
      ))}
    </>
  );
  const provenance = unique(cells.flatMap((cell) => cell?.ours?.provenance ?? [])).join(", ");
  return (
    <>
      <tr>
        <th scope="row" rowSpan={provenance ? 3 : 1}>
          {label}
        </th>
        {line("published", ({ row }) => (
          <span title={row.note}>{printed.format(row.value)}</span>
        ))}
      </tr>
      {provenance && (
        <>
          <tr className="continued">
            {line(provenance, ({ ours }) => ours && <Ours {...{ ours, differences }} />)}
          </tr>
          <tr className="continued muted">
            {line("ratio", ({ ours }) => (ours?.ratio == null ? null : ratio(ours.ratio)))}
          </tr>
        </>
      )}
    </>
  );
}

function Cells({ name, cells, differences }: { name: string; cells: PaperCell[]; differences: string[] }) {
  const { columns, groups } = pivot(cells);
  const numbers = columns.map((shares) => (shares ? plural(Number(shares), "share") : "Value"));
  return (
    <Table label={name} look="paper" texts={["Row", "Figure"]} numbers={numbers}>
      {groups.map(({ title, rows }) => (
        <tbody key={title}>
          {title && (
            <tr className="group">
              <th scope="rowgroup" colSpan={columns.length + 2}>
                {title}
              </th>
            </tr>
          )}
          {rows.map((row) => (
            <Rows key={row.label} {...row} differences={differences} />
          ))}
        </tbody>
      ))}
    </Table>
  );
}

function TableView({ table: { source, table, cells, config, runs } }: { table: PaperTable }) {
  const submit = useSubmit();
  const name = `${source} Table ${table}`;
  const listed = (of: (row: PaperCell["row"]) => string) =>
    unique(cells.map(({ row }) => of(row)).filter(Boolean)).join("; ");
  const comparable = cells.filter((cell) => cell.comparable).length;
  const differences = unique(cells.flatMap(({ ours }) => ours?.differences ?? []));
  return (
    <div className="with-aside">
      <Cells {...{ name, cells, differences }} />
      <section className="aside plate" aria-label={name}>
        <h2>{name}</h2>
        <Facts
          facts={[
            ["Subject", listed((row) => row.subject)],
            ["Quantity", listed(quantityOf)],
            ["Batch", listed((row) => row.batch)],
            ["Platform", listed((row) => row.platform)],
            ["Randomness", listed((row) => row.randomness_source)],
            ["Compiler", listed((row) => row.compiler)],
          ]}
        />
        {differences.length > 0 && (
          <Notice tone="warn" title="Where our runs differ">
            {differences.map((difference, index) => (
              <p key={difference}>
                <sup>{letterOf(index)}</sup> {sentence(difference)}.
              </p>
            ))}
          </Notice>
        )}
        <p className="hint">
          {config
            ? `${count(comparable)} of its ${plural(cells.length, "cell")} can be run here, and ${count(cells.filter(({ ours }) => ours).length)} have been. A ratio is our implementation over the authors', so it says nothing of the cycle model's accuracy.`
            : "No single run of maskbench gives a number of this table, so it stands here for reference."}
        </p>
        {config && (
          <Permitted scope="submit">
            <Button
              look="primary"
              disabled={submit.isPending}
              onClick={() => submit.mutate({ config: () => config })}
            >
              <Play aria-hidden /> Run this table: {plural(runs, "run")}
            </Button>
          </Permitted>
        )}
        <Failure error={submit.error} title="The job was not submitted" />
      </section>
    </div>
  );
}

function Papers({ tables }: { tables: PaperTable[] }) {
  const url = useUrlState();
  const catalogue = useCatalogue().data;
  const sources = unique(tables.map(({ source }) => source));
  const hasRuns = ({ cells }: PaperTable) => cells.some(({ ours }) => ours);
  // Without a choice, the page opens on a table that has something beside it.
  const ranked = [...tables.filter(hasRuns), ...tables.filter(({ config }) => config), ...tables];
  const source = url.choice(
    "paper",
    ranked.map((each) => each.source),
  );
  const number = url.choice(
    "table",
    ranked.filter((each) => each.source === source).map(({ table }) => table),
  );
  const ofSource = tables.filter((each) => each.source === source);
  const table = ofSource.find((each) => each.table === number);
  usePinned({ paper: source, table: number });
  const benches = tables.flatMap(({ config }) => config?.bench ?? []);
  return (
    <>
      <PendingJobs scope={{ family: unique(benches.flatMap(({ family }) => family ?? [])) }} />
      <Segmented
        look="tabs"
        label="Paper"
        options={optionsOf(sources)}
        value={source}
        onChange={(paper) => url.update({ paper, table: null })}
      />
      <div className="lead">{catalogue && <Citation catalogue={catalogue} name={source} />}</div>
      <Segmented
        look="bare"
        label="Table"
        options={ofSource.map((each) => ({ value: each.table, label: `Table ${each.table}` }))}
        value={number}
        onChange={(next) => url.update({ paper: source, table: next })}
      />
      {table && <TableView key={`${source} ${number}`} table={table} />}
    </>
  );
}

export function PapersPage() {
  const tables = useQuery({ queryKey: ["papers"], queryFn: () => body(client.GET("/api/v1/papers")) });
  return (
    <Page
      title="Papers"
      lead="The published tables, beside this server's runs of the same algorithms on the same work."
    >
      <Loaded query={tables}>{(all) => <Papers tables={all} />}</Loaded>
    </Page>
  );
}
