import { useMemo } from "react";
import { Link } from "react-router";
import { usePoints } from "../api/queries";
import { targetsThat } from "../api/tables";
import type { Point, Result } from "../api/types";
import { legendOf } from "../compare/figureParts";
import { Figure } from "../figures/Figure";
import { useVariantSlots } from "../figures/Key";
import { linePanel } from "../figures/lineChart";
import type { FigureSpec } from "../figures/model";
import { distinctSlots, type SlotOf } from "../figures/palette";
import { groupBy } from "../lib/collections";
import { count, pairs, plural, signedPercent } from "../lib/format";
import { useUrlState } from "../lib/hooks";
import { type Column, DataTable } from "../ui/DataTable";
import { Section } from "../ui/layout";
import { Loaded } from "../ui/states";
import { ProvenanceTag } from "../ui/Tags";
import { boardHeading, ERROR_MEANING, VIRTUAL_BOARD_NOTE } from "./labels";

interface Pair {
  point: Point;
  board: number;
  modelled: number;
  error: number;
}

const MOST_RUNS = 500;
const CALIBRATION_RULE = "timing_rule_";

function pairsOf(points: Point[]): Pair[] {
  return points.flatMap((point) => {
    const { modelled, model_error: error } = point.extra as Pick<Result, "modelled" | "model_error">;
    if (!modelled || !point.cycles || error === null || point.variant.startsWith(CALIBRATION_RULE)) return [];
    return [{ point, board: point.cycles, modelled: modelled.cycles, error }];
  });
}

const nameOf = ({ family, variant, shares }: Point) => `${family} ${variant}, ${plural(shares, "share")}`;

function errorFigure(all: Pair[], usualSlotOf: SlotOf): FigureSpec {
  const slotOf = distinctSlots(
    all.map(({ point }) => point.variant),
    usualSlotOf,
  );
  // At least a percent either way, so that noise does not look like an error.
  const reach = Math.max(1, ...all.map(({ error }) => 100 * Math.abs(error)));
  const x = { label: "Cycles on the board", log: true, values: all.map(({ board }) => board) };
  const y = { label: "Error of the model (%)", log: false, values: [-reach, reach] };
  const groups = [
    ...groupBy(all, ({ point }) => `${point.profile} · ${boardHeading(point.provenance).toLowerCase()}`),
  ].map(([title, members]) => ({
    title,
    members,
    series: [...groupBy(members, ({ point }) => point.variant)].map(([label, ofVariant]) => ({
      label,
      slot: slotOf(label),
      marks: ofVariant.map(({ point, board, modelled, error }) => ({
        x: board,
        y: 100 * error,
        runId: point.run_id,
        text: [
          nameOf(point),
          `${boardHeading(point.provenance)}: ${count(board)}`,
          `Modelled: ${count(modelled)}`,
          `Error: ${signedPercent(error)}`,
        ].join("\n"),
      })),
    })),
  }));
  return {
    title: "The cycle model's error on boards",
    panels: groups.map(({ title, series }) => ({
      title,
      draw: linePanel(title, series, x, y, { joined: false, rule: 0 }).draw,
    })),
    legend: legendOf(
      groups.flatMap(({ series }) => series),
      "marker",
    ),
    provenance: `The newest result of each case on a board: ${plural(all.length, "run")}.`,
    notes: [
      ERROR_MEANING,
      ...(all.some(({ point }) => point.provenance !== "measured") ? [VIRTUAL_BOARD_NOTE] : []),
    ],
    table: {
      corner: "Case",
      columns: ["On the board", "Modelled", "Error"],
      groups: groups.map(({ title, members }) => ({
        title,
        rows: members.map(({ point, board, modelled, error }) => ({
          label: nameOf(point),
          slot: slotOf(point.variant),
          cells: [
            { text: count(board), value: board, provenance: point.provenance, runId: point.run_id },
            { text: count(modelled), value: modelled, provenance: "modelled" as const },
            { text: signedPercent(error), value: 100 * error },
          ],
        })),
      })),
    },
  };
}

const name = (text: string) => <span className="name">{text}</span>;
const number = (id: "board" | "modelled", header: string): Column<Pair> => ({
  id,
  header,
  numeric: true,
  cell: (pair) => count(pair[id]),
  value: (pair) => pair[id],
});

const COLUMNS: Column<Pair>[] = [
  {
    id: "run",
    header: "Run",
    numeric: true,
    cell: ({ point }) => <Link to={`/runs/${point.run_id}`}>{point.run_id}</Link>,
    value: ({ point }) => point.run_id,
  },
  {
    id: "family",
    header: "Family",
    cell: ({ point }) => name(point.family),
    value: ({ point }) => point.family,
  },
  { id: "variant", header: "Variant", cell: ({ point }) => name(point.labels.subject) },
  { id: "shares", header: "Shares", numeric: true, cell: ({ point }) => point.shares },
  {
    id: "setting",
    header: "Setting",
    cell: ({ point }) => name([point.profile, point.rng, ...pairs(point.params)].join(" ")),
  },
  number("board", "On the board"),
  {
    id: "provenance",
    header: "Which is",
    cell: ({ point }) => <ProvenanceTag provenance={point.provenance} labels={point.labels} />,
  },
  number("modelled", "Modelled"),
  {
    id: "error",
    header: "Error",
    numeric: true,
    cell: ({ error }) => signedPercent(error),
    value: ({ error }) => Math.abs(error),
  },
];

export function ModelErrors() {
  const url = useUrlState();
  const query = usePoints({
    target: targetsThat("needs_board"),
    field: ["modelled", "model_error"],
    limit: MOST_RUNS,
  });
  const slotOf = useVariantSlots();
  const all = useMemo(() => pairsOf(query.data?.points ?? []), [query.data]);
  const figure = useMemo(() => errorFigure(all, slotOf), [all, slotOf]);
  const sort = url.sort("-error");
  return (
    <Section title="Modelled against measured">
      <Loaded query={query}>
        {({ truncated }) =>
          all.length ? (
            <>
              <Figure figure={figure} />
              <DataTable label="Modelled against measured" rows={all} columns={COLUMNS} sort={sort} />
              {truncated && <p className="hint">These are the latest {MOST_RUNS} cases.</p>}
            </>
          ) : (
            <p className="hint">Nothing has run on a board yet.</p>
          )
        }
      </Loaded>
    </Section>
  );
}
