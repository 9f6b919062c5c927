import { useState } from "react";
import { Link } from "react-router";
import { Badges } from "../ui/Badges";
import { sum } from "../lib/collections";
import { Button } from "../ui/buttons";
import { Table } from "../ui/Table";
import { Key } from "./Key";
import type { FigureSpec } from "./model";

const CELLS_SHOWN_UNASKED = 240;
const LABEL_WIDTH = 260;
const COLUMN_WIDTH = 88;

/** The numbers of a figure, each a link to its run. */
export function Values({ figure: { table, title } }: { figure: FigureSpec }) {
  const [asked, setAsked] = useState(false);
  const cells = table.columns.length * sum(table.groups.map(({ rows }) => rows.length));
  if (cells > CELLS_SHOWN_UNASKED && !asked) {
    return (
      <div>
        <Button onClick={() => setAsked(true)}>Show the plotted values</Button>
      </div>
    );
  }
  const narrowest = Math.min(1400, LABEL_WIDTH + COLUMN_WIDTH * table.columns.length);
  return (
    <div
      className="values"
      style={{ gridTemplateColumns: `repeat(auto-fit, minmax(min(100%, ${narrowest}px), 1fr))` }}
    >
      {table.groups.map((group, index) => (
        <Table
          key={index}
          label={`Values of: ${title}. ${group.title}`}
          caption={group.title}
          texts={[table.corner]}
          numbers={table.columns}
        >
          <tbody>
            {group.rows.map((row, index) => (
              <tr key={index}>
                <th scope="row">
                  <span className="keyed prose">
                    <Key slot={row.slot} hollow={row.hollow} shape={row.shape ?? "marker"} />
                    {row.label}
                  </span>
                </th>
                {row.cells.map((cell, column) => (
                  <td key={column} className="number">
                    {cell?.runId ? <Link to={`/runs/${cell.runId}`}>{cell.text}</Link> : (cell?.text ?? "–")}
                    {cell?.point && <Badges of={cell.point} />}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </Table>
      ))}
    </div>
  );
}
