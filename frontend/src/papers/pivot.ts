import type { PaperCell } from "../api/types";
import { groupBy, unique } from "../lib/collections";
import { naturalOrder, words } from "../lib/format";

type Row = PaperCell["row"];

export interface PivotRow {
  label: string;
  /** One for each column. */
  cells: (PaperCell | undefined)[];
}

export const quantityOf = ({ metric, unit }: Row) =>
  metric.includes(unit) || ["ratio", "count", "level"].includes(unit)
    ? words(metric)
    : `${words(metric)} (${unit})`;

type Part = (row: Row) => string;

const HEADINGS: Part[] = [
  (row) => row.subject,
  quantityOf,
  (row) => row.bits && `${row.bits} bits`,
  (row) => row.randomness_source,
];
const LABELS: Part[] = [
  (row) => row.variant,
  (row) => words(row.component).replaceAll("/", " / "),
  (row) => row.platform,
];

/** A paper's table with one column for each share count, in groups of rows. What never varies is left out. */
export function pivot(cells: PaperCell[]) {
  const columns = unique(cells.map(({ row }) => row.shares)).sort(naturalOrder);
  const namer = (parts: Part[]) => {
    // An empty value, such as the randomness of an unmasked run, sets no row apart.
    const varying = parts.filter(
      (part) => unique(cells.map(({ row }) => part(row)).filter(Boolean)).length > 1,
    );
    return ({ row }: PaperCell) =>
      varying
        .map((part) => part(row))
        .filter(Boolean)
        .join(" · ");
  };
  const [heading, label] = [namer(HEADINGS), namer(LABELS)];
  const groups = [...groupBy(cells, heading)].map(([title, ofGroup]) => ({
    title,
    rows: [...groupBy(ofGroup, label)].map(([name, ofRow]): PivotRow => ({
      label: name || ofRow[0].row.variant || ofRow[0].row.component,
      cells: columns.map((shares) => ofRow.find(({ row }) => row.shares === shares)),
    })),
  }));
  return { columns, groups };
}
