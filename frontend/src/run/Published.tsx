import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { body, client } from "../api/client";
import { byId } from "../api/queries";
import { labelOf, type Metric } from "../api/tables";
import type { PublishedFigure, Result } from "../api/types";
import { count, ratio, sentence } from "../lib/format";
import { link } from "../lib/hooks";
import { type Column, DataTable } from "../ui/DataTable";
import { Section } from "../ui/layout";

const settingOf = ({ platform, randomness_source, compiler }: PublishedFigure) =>
  [platform, randomness_source, compiler].filter(Boolean).join(", ");

export function Published({ result }: { result: Result }) {
  const figures = useQuery({
    queryKey: ["published", result.run_id],
    queryFn: () => body(client.GET("/api/v1/runs/{id}/published", byId(result.run_id))),
  }).data;
  if (!figures?.length) return null;
  const columns: Column<PublishedFigure>[] = [
    {
      header: "Source",
      cell: ({ source, table, citation }) => (
        <Link to={link("/papers", { paper: source, table })} title={citation}>
          {source} Table {table}
        </Link>
      ),
    },
    { header: "Metric", cell: ({ metric }) => labelOf(metric) },
    { header: "Published", numeric: true, cell: ({ value }) => count(value) },
    {
      header: sentence(result.provenance),
      numeric: true,
      cell: ({ metric }) => count(result[metric as Metric]),
    },
    { header: "Ratio", numeric: true, cell: (figure) => ratio(figure.ratio) },
    {
      header: "The paper's set-up",
      cell: (figure) => (
        <div className="prose">
          {settingOf(figure)}
          {figure.differences.map((difference) => (
            <p key={difference} className="difference">
              {sentence(difference)}.
            </p>
          ))}
        </div>
      ),
    },
  ];
  return (
    <Section title="Published figures">
      <DataTable label="Published figures" rows={figures} columns={columns} />
      <p className="hint">The paper measured its authors' implementation of this algorithm, not this one.</p>
    </Section>
  );
}
