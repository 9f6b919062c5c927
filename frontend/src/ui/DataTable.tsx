import {
  type ColumnDef,
  getCoreRowModel,
  getSortedRowModel,
  type SortingState,
  useReactTable,
} from "@tanstack/react-table";
import { ArrowDown, ArrowUp } from "lucide-react";
import { Fragment, type ReactNode, useMemo } from "react";
import { Table } from "./Table";

export interface Column<Row> {
  /** Its name in `sort`. */
  id?: string;
  header: string;
  cell: (row: Row) => ReactNode;
  numeric?: boolean;
  /** With an `id`, makes the column sortable. */
  value?: (row: Row) => string | number | null | undefined;
}

interface Props<Row> {
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  /** A column's id, with `-` in front for descending. */
  sort?: { by: string; onChange: (by: string) => void; onServer?: boolean };
  caption?: ReactNode;
  /** Words about a row, which get a line of their own beneath it. */
  detail?: (row: Row) => ReactNode;
}

export function DataTable<Row>({ label, rows, columns, sort, caption, detail }: Props<Row>) {
  const by = sort?.by ?? "";
  const sorting = useMemo<SortingState>(() => {
    const id = by.replace(/^-/, "");
    return columns.some((column) => column.id === id) ? [{ id, desc: id !== by }] : [];
  }, [by, columns]);
  const definitions = useMemo(
    () =>
      columns.map<ColumnDef<Row>>(({ id, value }, index) => ({
        id: id ?? String(index),
        accessorFn: (row) => value?.(row) ?? undefined,
        sortUndefined: "last",
      })),
    [columns],
  );
  const table = useReactTable({
    data: rows,
    columns: definitions,
    state: { sorting },
    manualSorting: sort?.onServer,
    autoResetAll: false,
    getCoreRowModel: getCoreRowModel(),
    getSortedRowModel: getSortedRowModel(),
  });
  return (
    <Table label={label} caption={caption}>
      <thead>
        <tr>
          {columns.map(({ id, header, numeric, value }, index) => {
            const direction = by === id ? "ascending" : by === `-${id}` ? "descending" : undefined;
            return (
              <th
                key={id ?? index}
                scope="col"
                className={numeric ? "number" : undefined}
                aria-sort={direction}
              >
                {sort && id && value ? (
                  <button type="button" onClick={() => sort.onChange(by === id ? `-${id}` : id)}>
                    {header}
                    {direction && (by === id ? <ArrowUp aria-hidden /> : <ArrowDown aria-hidden />)}
                  </button>
                ) : (
                  header
                )}
              </th>
            );
          })}
        </tr>
      </thead>
      <tbody>
        {table.getRowModel().rows.map(({ id, original }) => {
          const words = detail?.(original);
          return (
            <Fragment key={id}>
              <tr>
                {columns.map(({ id, header, cell, numeric }, index) => (
                  <td key={id ?? index} data-header={header} className={numeric ? "number" : undefined}>
                    {cell(original)}
                  </td>
                ))}
              </tr>
              {words && (
                <tr className="detail">
                  <td />
                  <td colSpan={columns.length - 1}>{words}</td>
                </tr>
              )}
            </Fragment>
          );
        })}
      </tbody>
    </Table>
  );
}
