import { COSTS, metricOptions } from "../api/tables";
import type { UrlState } from "../lib/hooks";
import { Segmented, Select } from "../ui/controls";
import type { Choices } from "./settings";
import type { Settings } from "./views";

const SCALES = [
  { value: "linear", label: "Linear" },
  { value: "log", label: "Log" },
];
const DEPTHS = [
  { value: "top", label: "Top level" },
  { value: "parts", label: "Innermost" },
];
const HEIGHTS = [
  { value: "absolute", label: "Absolute" },
  { value: "percent", label: "% of total" },
];
const OVERLAYS = [
  { value: "show", label: "Show" },
  { value: "hide", label: "Hide" },
];

export function ViewControls({
  settings,
  choices,
  url,
}: {
  settings: Settings;
  choices: Choices;
  url: UrlState;
}) {
  const { view } = settings;
  const bound = (key: string, value: string) => ({
    value,
    onChange: (next: string) =>
      url.update({ [key]: next, ...(["x", "panels"].includes(key) && { page: null }) }),
  });
  if (view === "components") {
    return (
      <div className="controls">
        <Segmented label="Metric" options={metricOptions(COSTS)} {...bound("metric", settings.cost)} />
        <Segmented label="Detail" options={DEPTHS} {...bound("detail", settings.deep ? "parts" : "top")} />
        <Segmented
          label="Height"
          options={HEIGHTS}
          {...bound("height", settings.normalised ? "percent" : "absolute")}
        />
      </div>
    );
  }
  const metrics = metricOptions(choices.metrics);
  return (
    <div className="controls">
      {metrics.length > 1 && (
        <Select label="Metric" options={metrics} {...bound("metric", settings.metric)} />
      )}
      {(view === "scaling" || view === "ratio") && (
        <Select label="Against" options={choices.axes} {...bound("x", settings.along)} />
      )}
      {view === "ratio" && (
        <Select label="Baseline" options={choices.baselines} {...bound("baseline", settings.baseline)} />
      )}
      <Select label="Panels" options={choices.panels} {...bound("panels", settings.panelsBy)} />
      <Segmented
        label="Vertical axis"
        options={SCALES}
        {...bound("yscale", settings.logY ? "log" : "linear")}
      />
      <Segmented
        label="Horizontal axis"
        options={SCALES}
        {...bound("xscale", settings.logX ? "log" : "linear")}
      />
      {view === "scaling" && (
        <Segmented
          label="Published figures"
          options={OVERLAYS}
          {...bound("published", url.choice("published", ["show", "hide"]))}
        />
      )}
    </div>
  );
}
