import type { Place, Series } from "../figures/lineChart";
import { sum } from "../lib/collections";
import { plural } from "../lib/format";
import { crossings, type Measure } from "./analysis";
import { alongTheLine, type Line, SUBJECT } from "./arrange";
import { dimensionsOf, positionOf, type Row, sortedGroups } from "./dimensions";

const twoDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 2 });
const NONE = "No variant overtakes another that did the same work, over the speeds that both span.";
const MOST_NAMED = 8;

const pairsOf = <Item>(items: Item[]) =>
  items.flatMap((one, index) => items.slice(index + 1).map((other) => [one, other] as const));

/** Only lines that did the same work in the same environment can overtake one another. */
export function overtakings(title: string, drawn: { line: Line; series: Series }[]) {
  return pairsOf(drawn)
    .filter(([one, other]) => one.line.context === other.line.context)
    .flatMap(([one, other]) =>
      crossings(one.series.marks, other.series.marks).map(({ x, y, between, firstWins }) => {
        const [winner, loser] = firstWins ? [one, other] : [other, one];
        const note =
          `${title && `${title}: `}${winner.line.label} overtakes ${loser.line.label} at about ` +
          `${twoDigits.format(x)} cycles per word (interpolated between ${between.join(" and ")}).`;
        return { x, y, note };
      }),
    );
}

/** Among all these rows, whichever page or panel they are on. */
export function countOvertakings(rows: Row[], measure: Measure): number {
  const placeOf = (row: Row): Place => ({ x: positionOf(row, "rng") ?? 0, y: measure(row) ?? 0 });
  const settings = dimensionsOf(rows).filter((each) => each !== "rng" && !SUBJECT.includes(each));
  const counts = sortedGroups(rows, settings).flatMap((rivals) => {
    const lines = sortedGroups(rivals, SUBJECT).map((line) =>
      alongTheLine(line, "rng")
        .map(placeOf)
        .sort((one, other) => one.x - other.x),
    );
    return pairsOf(lines).map(([one, other]) => crossings(one, other).length);
  });
  return sum(counts);
}

/** `shown` are the notes of those in the figure's panels. */
export function overtakingNotes(shown: string[], total: number): (string | false)[] {
  const [unnamed, elsewhere] = [shown.length - MOST_NAMED, total - shown.length];
  return [
    ...shown.slice(0, MOST_NAMED),
    unnamed > 0 && `These panels have ${plural(unnamed, "more crossing")}.`,
    elsewhere > 0 &&
      `Lines that are on other pages or in different panels have ${plural(elsewhere, "crossing")}.`,
    total === 0 && NONE,
  ];
}
