import { body, client } from "../api/client";
import type { operations } from "../api/schema";
import { verdictsOn } from "../api/tables";
import { type Cell, type FigureSpec, notesOf } from "../figures/model";

export type BundleQuery = NonNullable<operations["get_bundle"]["parameters"]["query"]>;
export type LibraryQuery = operations["get_library"]["parameters"]["query"];

const AS_FILE = { parseAs: "blob" } as const;

export const hasPdf = ({ panels }: FigureSpec) => panels.every(({ data }) => data);

/** The server draws the very numbers that are on the page, with its fonts embedded. */
export function figureAsPdf(figure: FigureSpec, caption: boolean): Promise<Blob> {
  const { title, provenance } = figure;
  const panels = figure.panels.flatMap(({ title, data }) => (data ? [{ title, ...data() }] : []));
  const drawn = { title, provenance, notes: notesOf(figure), panels };
  return body(
    client.POST("/api/v1/reports/figure", { params: { query: { caption } }, body: drawn, ...AS_FILE }),
  );
}

const typeset = ({ text, value, provenance, runId, point }: Cell) => ({
  text,
  value,
  provenance,
  run_id: runId,
  verdict: point ? verdictsOn(point).join("; ") : "",
});

export function tableAs(format: "latex" | "markdown" | "csv", figure: FigureSpec): Promise<Blob> {
  const { title, provenance, notes, table } = figure;
  const groups = table.groups.map(({ title, rows }) => ({
    title,
    rows: rows.map(({ label, cells }) => ({
      label,
      cells: cells.map((cell) => (cell ? typeset(cell) : null)),
    })),
  }));
  const whole = { ...table, title, provenance, notes, groups };
  return body(
    client.POST("/api/v1/reports/table", { params: { query: { format } }, body: whole, ...AS_FILE }),
  );
}

/** Under the name that the server gives it. */
async function fileOf(request: Promise<{ data?: Blob; error?: unknown; response: Response }>): Promise<File> {
  const contents = await body(request);
  const disposition = (await request).response.headers.get("Content-Disposition") ?? "";
  return new File([contents], decodeURIComponent(/filename="(.*)"/.exec(disposition)?.[1] ?? "maskbench"));
}

export function bundleOf(query: BundleQuery): Promise<File> {
  return fileOf(client.GET("/api/v1/results/bundle", { params: { query }, ...AS_FILE }));
}

export function libraryOf(query: LibraryQuery): Promise<File> {
  return fileOf(client.GET("/api/v1/library", { params: { query }, ...AS_FILE }));
}
