import { body, client } from "../api/client";
import type { operations } from "../api/schema";
import type { FigureSpec } from "../figures/model";

export type BundleQuery = NonNullable<operations["get_bundle"]["parameters"]["query"]>;
export type LibraryQuery = operations["get_library"]["parameters"]["query"];

const AS_FILE = { parseAs: "blob" } as const;

export const hasPdf = ({ panels }: FigureSpec) => panels.every(({ data }) => data);

/** The server draws the very numbers that are on the page, with its fonts embedded. */
export function figureAsPdf({ title, provenance, notes, panels }: FigureSpec): Promise<Blob> {
  const drawn = panels.flatMap(({ title, data }) => (data ? [{ title, ...data() }] : []));
  const figure = { title, provenance, notes, panels: drawn };
  return body(client.POST("/api/v1/reports/figure", { body: figure, ...AS_FILE }));
}

export function tableAs(format: "latex" | "markdown", figure: FigureSpec): Promise<Blob> {
  const { title, provenance, notes, table } = figure;
  const groups = table.groups.map(({ title, rows }) => ({
    title,
    rows: rows.map(({ label, cells }) => ({ label, cells: cells.map((cell) => cell?.text ?? null) })),
  }));
  const typeset = { ...table, title, provenance, notes, groups };
  return body(
    client.POST("/api/v1/reports/table", { params: { query: { format } }, body: typeset, ...AS_FILE }),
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
