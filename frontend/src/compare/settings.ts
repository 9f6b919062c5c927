import type { Metric } from "../api/tables";
import type { UrlReader } from "../lib/hooks";
import type { Option } from "../ui/controls";
import { baselinesOf, likeliestBaseline } from "./analysis";
import { dimensionsOf, nameOf, type Row, varies } from "./dimensions";
import { axesOf, type Settings, type View, VIEWS } from "./views";

export interface Choices {
  metrics: Metric[];
  axes: Option[];
  baselines: string[];
  panels: Option[];
}

export const VIEW_NAMES = Object.keys(VIEWS) as View[];
const named = (dimension: string) => ({ value: dimension, label: nameOf(dimension) });
const valuesIn = (options: { value: string }[]) => options.map(({ value }) => value);

export function choicesOf(rows: Row[], metrics: Metric[]): Choices {
  const facets = dimensionsOf(rows).filter((dimension) => varies(rows, dimension));
  return {
    metrics,
    axes: axesOf(rows).map(named),
    baselines: baselinesOf(rows),
    panels: [
      { value: "auto", label: "One per setting" },
      { value: "none", label: "All in one" },
      ...facets.map((value) => ({ value, label: `By ${nameOf(value)}` })),
    ],
  };
}

/** `rows` are those that pass the filters. */
export function readSettings(url: UrlReader, choices: Choices, rows: Row[]): Omit<Settings, "slotOf"> {
  const view = url.choice("view", VIEW_NAMES);
  const metric = url.choice("metric", choices.metrics);
  const along =
    view === "trng" ? "rng" : view === "overhead" ? "shares" : url.choice("x", valuesIn(choices.axes));
  const isLog = (key: string, byDefault: boolean) =>
    url.choice(key, byDefault ? ["log", "linear"] : ["linear", "log"]) === "log";
  return {
    view,
    along,
    metric,
    // Another baseline never stands in for the one that a link names.
    baseline: url.search.get("baseline") || (view === "ratio" ? likeliestBaseline(rows, metric) : undefined),
    panelsBy: url.choice("panels", valuesIn(choices.panels)),
    page: (Number.parseInt(url.search.get("page") ?? "") || 1) - 1,
    logX: isLog("xscale", view === "tradeoff"),
    // Crossings are interpolated linearly, so only a linear axis shows the lines meeting at their rings.
    logY: isLog("yscale", view !== "overhead" && view !== "trng"),
    deep: url.search.get("detail") === "parts",
    normalised: url.search.get("height") === "percent",
  };
}
