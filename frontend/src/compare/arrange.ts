import { groupBy, type NonEmpty, unique } from "../lib/collections";
import { describe, dimensionsOf, keyIn, type Row, sortedGroups, valuesOf, varies } from "./dimensions";

/** Results that differ in nothing but the dimension along which they are drawn. */
export interface Line {
  /** Equal for the lines of a panel that did the same work in the same environment. */
  context: string;
  /** Has a colour and a marker of its own. */
  code: string;
  name: string;
  /** The name with the caveats of its results. */
  label: string;
  /** Tells the lines of one variant apart. */
  pattern: number;
  /** In order along the line. */
  rows: NonEmpty<Row>;
}

export interface Panel {
  title: string;
  lines: Line[];
}

export interface Arrangement {
  panels: Panel[];
  /** How many panels there are on all pages, and the page that `panels` is. */
  panelCount: number;
  page: number;
  linesLeftOut: number;
  /** Those of all pages. */
  rows: Row[];
  /** What every result has in common. */
  shared: string;
}

export interface Layout {
  /** Null makes every result a line of its own. */
  along: string | null;
  /** `auto` (every environment apart), `none`, `line` (every line apart), or a dimension. */
  panelsBy: string;
  page?: number;
}

export const PANELS_PER_PAGE = 6;
export const MOST_LINES = 40;
export const SUBJECT = ["variant", "origin", "bindings"];
/** A figure has these in its title, legend or caption already. */
const SAID_ELSEWHERE = ["family", "provenance", ...SUBJECT];

export const subjectsOf = (rows: Row[]) =>
  sortedGroups(rows, SUBJECT).map(([{ point }]) => point.labels.subject);

/** Where a case ran more than once, its newest run counts. */
export function alongTheLine(rows: NonEmpty<Row>, along: string | null): NonEmpty<Row> {
  return sortedGroups(rows, along ? [along] : []).map((repeats) =>
    repeats.reduce((one, other) => (other.point.run_id > one.point.run_id ? other : one)),
  ) as NonEmpty<Row>;
}

function panelDimensions(rows: Row[], varying: string[], panelsBy: string): string[] {
  if (panelsBy === "line") return varying;
  if (panelsBy !== "auto") return varying.filter((each) => each === panelsBy);
  // A scheme folder has pqm4's optimisation level and our variants have ours, and each is shown at its own.
  const withFlags = [...SUBJECT, "flags"];
  const hasOwnFlags = sortedGroups(rows, withFlags).length === sortedGroups(rows, SUBJECT).length;
  return varying.filter((each) => !(hasOwnFlags ? withFlags : SUBJECT).includes(each));
}

/** Every dimension that varies goes into a panel's title or a line's label, so no line mixes two. */
export function arrange(rows: Row[], { along, panelsBy, page: wanted = 0 }: Layout): Arrangement {
  const dimensions = dimensionsOf(rows).filter((each) => each !== along);
  const varying = dimensions.filter((each) => varies(rows, each));
  const ofPanel = panelDimensions(rows, varying, panelsBy);
  const ofContext = varying.filter((each) => !ofPanel.includes(each) && !SUBJECT.includes(each));

  // A dimension with three values goes last, so that it runs along each row of three panels.
  const fillsARow = (dimension: string) =>
    Number(dimension !== "family" && valuesOf(rows, dimension).length === 3);
  const groups = sortedGroups(
    rows,
    ofPanel.toSorted((one, other) => fillsARow(one) - fillsARow(other)),
  );
  const page = Math.max(0, Math.min(wanted, Math.ceil(groups.length / PANELS_PER_PAGE) - 1));
  const visible = groups.slice(page * PANELS_PER_PAGE, (page + 1) * PANELS_PER_PAGE);
  const byVariant = groupBy(visible.flat(), ({ point }) => point.variant);
  const subjects = new Map([...byVariant].map(([variant, ofVariant]) => [variant, subjectsOf(ofVariant)]));
  const contexts = sortedGroups(visible.flat(), ofContext).map(([row]) => keyIn(row, ofContext));

  function toLine(group: NonEmpty<Row>): Line {
    const [row] = group;
    const [subject, context] = [row.point.labels.subject, keyIn(row, ofContext)];
    const siblings = subjects.get(row.point.variant) ?? [];
    const name = [subject, describe(row, ofContext)].filter(Boolean).join(" · ");
    const caveats = unique(group.flatMap(({ point }) => Object.keys(point.labels.caveats))).sort();
    return {
      context,
      code: keyIn(row, ["variant", "origin"]),
      name,
      label: [name, ...caveats].join(" · "),
      pattern: contexts.indexOf(context) * siblings.length + siblings.indexOf(subject),
      rows: alongTheLine(group, along),
    };
  }

  let linesLeftOut = 0;
  const panels = visible.map((group) => {
    const all = sortedGroups(group, [...SUBJECT, ...ofContext]);
    linesLeftOut += Math.max(0, all.length - MOST_LINES);
    const lines = all.slice(0, MOST_LINES).map(toLine);
    const setting = describe(
      group[0],
      ofPanel.filter((each) => panelsBy !== "line" || !SUBJECT.includes(each)),
    );
    return { title: [panelsBy === "line" && lines[0]?.label, setting].filter(Boolean).join(" · "), lines };
  });
  const constant = dimensions.filter((each) => !varying.includes(each) && !SAID_ELSEWHERE.includes(each));
  const shared = rows[0] ? describe(rows[0], constant) : "";
  return { panels, panelCount: groups.length, page, linesLeftOut, rows, shared };
}
