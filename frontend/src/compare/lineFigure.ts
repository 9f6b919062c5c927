import type { PublishedFigure } from "../api/types";
import { type Axis, linePanel, type Mark, type Series } from "../figures/lineChart";
import { type Cell, cellOf, type FigureSpec } from "../figures/model";
import { PUBLISHED_DASH, type SlotOf } from "../figures/palette";
import { groupBy, unique } from "../lib/collections";
import { count, ratio, sentence } from "../lib/format";
import type { Measure } from "./analysis";
import type { Arrangement, Line } from "./arrange";
import { describe, nameOf, positionOf, type Row } from "./dimensions";
import { captionOf, extentOf, legendOf, markText, rowsOf, slotsIn, toSeries } from "./figureParts";
import { countOvertakings, overtakingNotes, overtakings } from "./overtakings";

export type PublishedFor = (row: Row) => PublishedFigure[];

export interface LineOptions {
  along: string;
  /** What is on the vertical axis. */
  quantity: string;
  measure: Measure;
  isRatio?: boolean;
  logX: boolean;
  logY: boolean;
  slotOf: SlotOf;
  published?: PublishedFor;
}

const MOST_COINCIDENCES = 3;

function ownSeries(line: Line, { along, measure, quantity, isRatio, slotOf }: LineOptions): Series {
  const marks = line.rows.flatMap((row): Mark[] => {
    const [x, y] = [positionOf(row, along), measure(row)];
    if (x === undefined || y === undefined) return [];
    const text = {
      toString: () => markText(line, row, along, `${quantity}: ${isRatio ? ratio(y) : count(y)}`),
    };
    return [{ x, y, text, runId: row.point.run_id, point: row.point }];
  });
  return toSeries(
    line,
    slotOf,
    marks.sort((one, other) => one.x - other.x),
  );
}

function publishedSeries(line: Line, { along, published, quantity, slotOf }: LineOptions): Series[] {
  const figures = line.rows.flatMap((row) => (published?.(row) ?? []).map((figure) => ({ ...figure, row })));
  return [...groupBy(figures, ({ legend }) => legend)].map(([source, ofSource]) => {
    const label = `${line.name} · published, ${source}`;
    const marks = ofSource.map(({ row, value, platform, differences }) => ({
      x: positionOf(row, along) ?? 0,
      y: value,
      text: [label, describe(row, [along]), `${quantity}: ${count(value)}`, platform, ...differences].join(
        "\n",
      ),
    }));
    return { label, slot: slotOf(line.code), dash: PUBLISHED_DASH, hollow: true, marks };
  });
}

function horizontalAxis(along: string, log: boolean, values: number[]): Axis {
  const axis = { log, values, discrete: true };
  if (along === "rng") return { ...axis, label: "Cycles per random word (0: free)" };
  return { ...axis, label: along === "shares" ? "Shares (order + 1)" : sentence(nameOf(along)) };
}

function publishedNotes(rows: Row[], published: PublishedFor | undefined): string[] {
  const figures = rows.flatMap((row) => published?.(row) ?? []);
  if (!figures.length) return [];
  const platforms = unique(figures.map(({ platform }) => platform)).join("; ");
  const differences = unique(figures.flatMap((figure) => figure.differences)).map(
    (text) => `${sentence(text)}.`,
  );
  return [[`Published figures are the authors' code on their ${platforms}.`, ...differences].join(" ")];
}

/** One line can hide another entirely, as when two variants draw the same randomness. */
function coincidences(series: Series[]): string[] {
  const drawn = series.filter(({ marks, hollow }) => marks.length > 1 && !hollow);
  const starts = groupBy(drawn, ({ marks }) => marks[0]?.y);
  const suspects = drawn.filter(({ marks }) => starts.get(marks[0]?.y)?.[1]);
  return [...groupBy(suspects, ({ marks }) => marks.map(({ x, y }) => [x, y]).join(" ")).values()]
    .filter((same) => same.length > 1)
    .map((same) => `These lines coincide: ${same.map(({ label }) => label).join("; ")}.`);
}

export function lineFigure(arrangement: Arrangement, given: LineOptions): FigureSpec {
  const options = { ...given, slotOf: slotsIn(arrangement, given.slotOf) };
  const { along, quantity, isRatio, logX, logY } = options;
  const panels = arrangement.panels.map(({ title, lines }) => {
    const drawn = lines.map((line) => ({ line, series: ownSeries(line, options) }));
    const series = drawn.flatMap(({ line, series }) => [series, ...publishedSeries(line, options)]);
    return { title, series, crossed: along === "rng" ? overtakings(title, drawn) : [] };
  });
  const series = panels.flatMap((panel) => panel.series);
  const marks = series.flatMap((each) => each.marks);
  const { xs, ys, note: hidden } = extentOf(marks, options);
  const x = horizontalAxis(along, logX, xs);
  const y = { label: quantity, log: logY, values: isRatio ? [...ys, 1] : ys };
  const columns = unique(marks.map((mark) => mark.x)).sort((one, other) => one - other);
  const crossed = panels.flatMap((panel) => panel.crossed.map(({ note }) => note));
  const against = along === "rng" ? "TRNG speed" : nameOf(along);

  const ofNumbers = [
    ...(along === "rng" ? overtakingNotes(crossed, countOvertakings(arrangement.rows, options.measure)) : []),
    ...publishedNotes(rowsOf(arrangement), options.published),
  ];
  const ofDrawing = [
    ...unique(panels.flatMap((panel) => coincidences(panel.series))).slice(0, MOST_COINCIDENCES),
    hidden,
  ];
  const cellAt = ({ y, point }: Mark): Cell => {
    const text = isRatio ? ratio(y) : count(y);
    return point ? cellOf(text, y, point) : { text, value: y, provenance: "published" };
  };
  const rule = isRatio ? 1 : null;
  return {
    ...captionOf(arrangement, `${quantity} against ${against}`, ofDrawing, ofNumbers),
    panels: panels.map(({ title, series, crossed }) =>
      linePanel(title, series, x, y, { rings: crossed, rule }),
    ),
    legend: legendOf(series, "line"),
    table: {
      corner: `${quantity}, by ${along === "rng" ? "cycles per word" : against}`,
      columns: columns.map(String),
      groups: panels.map(({ title, series }) => ({
        title,
        rows: series.map(({ label, slot, hollow, marks }) => ({
          label,
          slot,
          hollow,
          // Thousands of cells are made only if they are shown or saved.
          get cells() {
            const byColumn = new Map(marks.map((mark) => [mark.x, cellAt(mark)]));
            return columns.map((column) => byColumn.get(column));
          },
        })),
      })),
    },
  };
}
