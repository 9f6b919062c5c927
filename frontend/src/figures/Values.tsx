import { useState } from "react";
import { Link } from "react-router";
import { sum } from "../lib/collections";
import { Scroller } from "../ui/layout";
import { Key } from "./Key";
import type { FigureSpec } from "./model";

const CELLS_SHOWN_UNASKED = 240;

/** The numbers of a figure, each a link to its run. */
export function Values({ figure: { table, title } }: { figure: FigureSpec }) {
  const [asked, setAsked] = useState(false);
  const cells = table.columns.length * sum(table.groups.map(({ rows }) => rows.length));
  if (cells > CELLS_SHOWN_UNASKED && !asked) {
    return (
      <div>
        <button type="button" className="button" onClick={() => setAsked(true)}>
          Show the plotted values
        </button>
      </div>
    );
  }
  return (
    <Scroller label={`Values of: ${title}`}>
      <table className="table">
        <thead>
          <tr>
            <th scope="col">{table.corner}</th>
            {table.columns.map((column) => (
              <th key={column} scope="col" className="number">
                {column}
              </th>
            ))}
          </tr>
        </thead>
        {table.groups.map((group, index) => (
          <tbody key={index}>
            {group.title && (
              <tr className="group">
                <th scope="rowgroup" colSpan={table.columns.length + 1}>
                  {group.title}
                </th>
              </tr>
            )}
            {group.rows.map((row, index) => (
              <tr key={index}>
                <th scope="row">
                  <span className="keyed">
                    <Key slot={row.slot} hollow={row.hollow} shape={row.shape ?? "marker"} />
                    {row.label}
                  </span>
                </th>
                {row.cells.map((cell, column) => (
                  <td key={column} className="number">
                    {cell?.runId ? <Link to={`/runs/${cell.runId}`}>{cell.text}</Link> : (cell?.text ?? "–")}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        ))}
      </table>
    </Scroller>
  );
}
