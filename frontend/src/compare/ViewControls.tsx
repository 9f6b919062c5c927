import { labelOf } from "../api/tables";
import { unique } from "../lib/collections";
import type { UrlState } from "../lib/hooks";
import { labelled, optionsOf, Segmented, Select } from "../ui/controls";
import type { Choices } from "./settings";
import type { Settings } from "./views";

const SCALES = labelled({ linear: "Linear", log: "Log" });
const DEPTHS = labelled({ top: "Top level", parts: "Innermost" });
const HEIGHTS = labelled({ absolute: "Absolute", percent: "% of total" });
const OVERLAYS = labelled({ show: "Show", hide: "Hide" });
const FIRST_PAGE = { page: null };

export function ViewControls({
  settings,
  choices,
  url,
}: {
  settings: Settings;
  choices: Choices;
  url: UrlState;
}) {
  const { view, logX, logY, baseline = "" } = settings;
  const baselines = unique([...choices.baselines, baseline]);
  const metric = url.control("metric", optionsOf(choices.metrics, labelOf));
  if (view === "components") {
    return (
      <div className="controls">
        <Segmented label="Metric" {...metric} />
        <Segmented label="Detail" {...url.control("detail", DEPTHS)} />
        <Segmented label="Height" {...url.control("height", HEIGHTS)} />
      </div>
    );
  }
  return (
    <div className="controls">
      {metric.options.length > 1 && <Select label="Metric" {...metric} />}
      {(view === "scaling" || view === "ratio") && (
        <Select label="Against" {...url.control("x", choices.axes, FIRST_PAGE)} />
      )}
      {view === "ratio" && (
        <Select label="Baseline" {...url.control("baseline", optionsOf(baselines))} value={baseline} />
      )}
      <Select label="Panels" {...url.control("panels", choices.panels, FIRST_PAGE)} />
      <Segmented label="Vertical axis" {...url.control("yscale", SCALES)} value={logY ? "log" : "linear"} />
      <Segmented label="Horizontal axis" {...url.control("xscale", SCALES)} value={logX ? "log" : "linear"} />
      {view === "scaling" && <Segmented label="Published figures" {...url.control("published", OVERLAYS)} />}
    </div>
  );
}
