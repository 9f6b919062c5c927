import * as Plot from "@observablehq/plot";
import { labelOf } from "../api/tables";
import { VIRTUAL_BOARD_NOTE } from "../boards/labels";
import { shortNumber, tip } from "../figures/lineChart";
import type { FigureSpec } from "../figures/model";
import { colourOf } from "../figures/palette";
import { count, plural, words } from "../lib/format";
import { change, commitsLink, short } from "./labels";
import type { History } from "./queries";

const [FINDING, LINE] = [0, 1];
const MOST_DOTS = 120;

/** A commit without a value, and a stretch that was not tracked, each break the line. */
export function stretches({ positions, values }: Pick<History, "positions" | "values">): number[] {
  let stretch = 0;
  return positions.map((position, index) =>
    values[index - 1] == null || position !== (positions[index - 1] ?? 0) + 1 ? ++stretch : stretch,
  );
}

export function historyFigure(project: string, history: History): FigureSpec {
  const { series, metric, values, shas, findings, upgrades } = history;
  const raisedAt = new Map(findings.map((finding) => [finding.commit.sha, finding]));
  const parts = stretches(history);
  const points = shas.map((sha, index) => {
    const [y = null, before = null] = [values[index], values[index - 1]];
    const finding = raisedAt.get(sha);
    const value = y === null ? words(history.statuses[index] ?? "") : `${labelOf(metric)}: ${count(y)}`;
    const text = [
      `${short(sha)} ${history.subjects[index]?.slice(0, 60)}`,
      y === null || before === null || y === before ? value : `${value}, ${change(before, y)}`,
      finding && `${words(finding.kind)}, ${finding.state}`,
    ];
    return {
      x: (history.positions[index] ?? 0) + 1,
      y,
      part: parts[index],
      finding,
      isUpgrade: upgrades.includes(sha),
      text: text.filter(Boolean).join("\n"),
      to: commitsLink(project, sha, finding?.key),
    };
  });
  const numbers = values.filter((value) => value !== null);
  const least = numbers.reduce((one, other) => Math.min(one, other), numbers[0] ?? 0);
  const most = numbers.reduce((one, other) => Math.max(one, other), least);
  const margin = Math.max((most - least) * 0.12, 1);
  const floor = Math.max(least - margin, 0);
  const placed = points.map((point) => ({ ...point, y: point.y ?? floor, failed: point.y === null }));
  const working = placed.filter(({ failed }) => !failed);
  const marked = placed.filter(({ finding }) => finding);
  const whole = (format: (value: number) => string) => (value: number) => (value % 1 ? "" : format(value));
  const steps = points
    .filter((_, index) => values[index] !== values[index - 1])
    .map(({ y, text }) => ({
      label: text.split("\n")[0] ?? "",
      slot: LINE,
      cells: [{ text: count(y), value: y ?? undefined, provenance: series.environment.provenance }],
    }));
  const at = { x: "x", y: "y" };
  return {
    title: `${labelOf(metric)} of ${series.labels.case}${series.labels.virtual_board ? " on a virtual board" : ""}`,
    panels: [
      {
        title: "",
        draw: (ink, width, interactive) => ({
          marginLeft: 22 + 7.5 * count(most).length,
          x: { inset: 16 },
          y: { domain: [floor, most + margin], insetBottom: 8 },
          marks: [
            Plot.gridY({ ticks: 6 }),
            Plot.axisX({
              ticks: Math.min(width / 90, points.length),
              text: whole(points.length > 5000 ? shortNumber : count),
              label: "Commit, along the first parents",
              labelAnchor: "center",
              labelArrow: "none",
            }),
            Plot.axisY({ ticks: 6, text: whole(count), label: labelOf(metric), labelArrow: "none" }),
            Plot.frame({ stroke: ink.faint, strokeOpacity: 0.7 }),
            Plot.ruleX(
              placed.filter(({ isUpgrade }) => isUpgrade),
              { x: "x", stroke: ink.faint, strokeDasharray: "4 4" },
            ),
            Plot.line(working, {
              ...at,
              z: "part",
              curve: "step-after",
              stroke: colourOf(LINE, ink),
              strokeWidth: 1.6,
            }),
            points.length > MOST_DOTS
              ? null
              : Plot.dot(working, { ...at, r: 3, fill: colourOf(LINE, ink), ariaLabel: "text" }),
            Plot.dot(
              placed.filter(({ failed }) => failed),
              { ...at, symbol: "times", stroke: ink.text, ariaLabel: "text" },
            ),
            ...[true, false].map((isOpen) =>
              Plot.dot(
                marked.filter(({ finding }) => (finding?.state === "open") === isOpen),
                {
                  ...at,
                  r: 7,
                  symbol: "diamond2",
                  stroke: colourOf(FINDING, ink),
                  strokeWidth: 1.6,
                  fill: isOpen ? colourOf(FINDING, ink) : "none",
                  fillOpacity: 0.75,
                  className: "finding",
                },
              ),
            ),
            interactive ? tip(placed) : null,
          ],
        }),
      },
    ],
    legend: [
      { label: plural(points.length, "commit"), slot: LINE, shape: "line" },
      { label: "open finding", slot: FINDING, shape: "marker" },
      { label: "accepted or fixed", slot: FINDING, shape: "marker", hollow: true },
    ],
    notes: series.labels.virtual_board ? [VIRTUAL_BOARD_NOTE] : [],
    drawingNotes: [
      floor > 0 && "The axis does not start at 0.",
      working.length < points.length && "A cross at the bottom is a commit at which the case failed.",
      upgrades.length > 0 &&
        "From a dashed line on, another wrapper or version of maskbench measured. A step there is no commit's doing.",
    ].filter((note) => note !== false),
    provenance: series.labels.conditions,
    table: {
      corner: "Commit",
      columns: [labelOf(metric)],
      groups: [{ title: "The commits at which it changed", rows: steps }],
    },
  };
}
