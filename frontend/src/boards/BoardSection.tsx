import { fieldOf, labelOf, metricsThat } from "../api/tables";
import type { Component, Result } from "../api/types";
import { count, signedPercent, words } from "../lib/format";
import { type Column, DataTable } from "../ui/DataTable";
import { Facts, Section } from "../ui/layout";
import { boardHeading } from "./labels";

interface Row {
  name: string;
  board: number | null | undefined;
  modelled: number;
  /** Stack and randomness differ by how they are found and by the masks, which is no error. */
  isTime: boolean;
}

function rowsOf(result: Result, modelled: NonNullable<Result["modelled"]>): Row[] {
  const onBoard = (name: string) => result.components?.find((each) => each.name === name)?.cycles;
  const parts: Component[] = modelled.components ?? [];
  return [
    ...metricsThat(({ name }) => name in modelled).map((metric) => ({
      name: labelOf(metric),
      board: result[metric],
      modelled: fieldOf(modelled, metric) as number,
      isTime: metric === "cycles",
    })),
    ...parts.map(({ name, cycles }) => ({
      name: `Cycles of ${words(name)}`,
      board: onBoard(name),
      modelled: cycles,
      isTime: true,
    })),
  ];
}

/** The board of a run, and its numbers beside the model's. */
export function BoardSection({ result }: { result: Result }) {
  const { board, modelled, cycle_samples: samples } = result;
  if (!board) return null;
  const columns: Column<Row>[] = [
    { header: "Metric", cell: ({ name }) => name },
    { header: boardHeading(result.provenance), numeric: true, cell: (row) => count(row.board) },
    { header: "Modelled", numeric: true, cell: (row) => count(row.modelled) },
    {
      header: "Error of the model",
      numeric: true,
      cell: (row) => signedPercent(row.isTime && row.board ? row.modelled / row.board - 1 : null),
    },
  ];
  return (
    <Section title="On the board">
      {modelled && <DataTable label="Board and model" rows={rowsOf(result, modelled)} columns={columns} />}
      <Facts
        facts={[
          ["Probe", `${board.probe} (${board.description})`],
          ["Chip", [board.chip, board.serial && `serial ${board.serial}`].filter(Boolean).join(", ")],
          [
            "Cycles of each repeat",
            samples && <span className="prose">{samples.map(count).join("; ")}</span>,
          ],
          ["Counted for an empty call", board.overhead_cycles],
        ]}
      />
    </Section>
  );
}
