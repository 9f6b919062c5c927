import type { ReactNode } from "react";
import { plural } from "../lib/format";
import { type UrlState, useUrlState } from "../lib/hooks";
import { Button } from "../ui/buttons";
import { Empty, Notice } from "../ui/states";
import { baselinesOf, dividedBy, likeliestBaseline, ownOverhead, unmaskedIn } from "./analysis";
import { filterRows, type Row } from "./dimensions";
import { FollowUp } from "./FollowUp";
import { draw, type Settings, type View } from "./views";

interface Props {
  settings: Settings;
  /** Those that pass the filters, and all of the family. */
  rows: Row[];
  all: Row[];
}

const ADVICE: Partial<Record<View, { title: string; text: string }>> = {
  trng: {
    title: "These results have fewer than two TRNG speeds",
    text: "This view needs runs whose rng is “free” or a number of cycles per word. It shows where a variant that draws less randomness overtakes one that computes less.",
  },
  overhead: {
    title: "There is no unmasked run to divide by",
    text: "The overhead is a result over the same variant at one share, in the same environment. A metric that is zero there, such as randomness, has none.",
  },
  ratio: {
    title: "The baseline has no matching result",
    text: "A ratio needs a non-zero result of the baseline with the same parameters, shares and environment.",
  },
  components: {
    title: "These results have no components",
    text: "Emulated runs of the catalogue's variants have them.",
  },
};

/** Those that a run at one share would give an overhead. Every result has its time, even where a metric is zero. */
function lackingUnmasked({ rows, all, settings: { metric } }: Props): Row[] {
  const isDivisible = dividedBy(unmaskedIn(all, "cycles"), "cycles");
  return rows.filter((row) => row.point.cycles && !ownOverhead(row, metric) && !isDivisible(row));
}

/** What the page itself hides is no reason to run anything. */
function remedy(props: Props, url: UrlState): ReactNode {
  const { settings, rows, all } = props;
  const change = (label: string, changes: Parameters<UrlState["update"]>[0]) => (
    <Button onClick={() => url.update({ ...changes, page: null })}>{label}</Button>
  );
  if (settings.view === "ratio") {
    const other = likeliestBaseline(rows, settings.metric);
    return other && other !== settings.baseline && change(`Divide by ${other}`, { baseline: other });
  }
  const atAllSpeeds = new URLSearchParams([...url.search].filter(([key]) => key !== "rng"));
  if (settings.view === "trng" && url.search.has("rng") && draw(filterRows(all, atAllSpeeds), all, settings))
    return change("Clear the rng filter", { rng: null });
  const wanting =
    settings.view === "trng" ? rows : settings.view === "overhead" ? lackingUnmasked(props) : [];
  return (
    wanting.length > 0 && <FollowUp add={settings.view === "trng" ? "speeds" : "unmasked"} rows={wanting} />
  );
}

/** Says what a view lacks, and offers what would supply it. */
export function MissingRuns(props: Props) {
  const url = useUrlState();
  const { view, baseline } = props.settings;
  const advice = ADVICE[view] ?? { title: "These results lack this metric", text: "Choose another one." };
  const isAbsent = view === "ratio" && !baselinesOf(props.all).includes(baseline ?? "");
  return (
    <Empty
      title={isAbsent ? `There is no result of the baseline “${baseline}” here` : advice.title}
      action={remedy(props, url)}
    >
      {advice.text}
    </Empty>
  );
}

/** Beside an overhead figure that leaves some results out. */
export function MissingUnmasked(props: Props) {
  const url = useUrlState();
  const lacking = lackingUnmasked(props).length;
  return (
    lacking > 0 && (
      <Notice tone="info" title={`There is no unmasked run for ${plural(lacking, "result")}`}>
        <div className="actions">{remedy(props, url)}</div>
      </Notice>
    )
  );
}
