const OF_FIRMWARE = {
  cycles: "Cycles",
  random_bytes: "Random bytes",
  instructions: "Instructions",
  rng_wait_cycles: "Cycles waiting for rng",
  stack_bytes: "Stack bytes",
  code_bytes: "Code bytes",
  static_ram_bytes: "Static RAM bytes",
} as const;

const OF_HARDWARE = {
  latency: "Latency in clocks",
  random_bits: "Random bits",
  flip_flops: "Flip-flops",
  luts: "7-series LUTs",
  cells: "Generic cells",
  logic_depth: "Logic depth",
} as const;

export const METRICS = { ...OF_FIRMWARE, ...OF_HARDWARE };

export type Metric = keyof typeof METRICS;
export const METRIC_NAMES = Object.keys(METRICS) as Metric[];
export const FIRMWARE_METRICS = Object.keys(OF_FIRMWARE) as Metric[];
/** Those of the rtl target, which has no others. */
export const HARDWARE_METRICS = Object.keys(OF_HARDWARE) as Metric[];
/** Those that come from synthesis. */
export const AREA_METRICS = HARDWARE_METRICS.slice(2);
export const AREA_NOTE =
  "The area and depth are Yosys's counts, not figures from a 28 nm library or an FPGA vendor's tools.";

export const inHardware = ({ target }: { target?: string }) => target === "rtl";

/** Those of `metrics` that the targets of these runs have, or firmware's if there is no run. */
export function metricsOf<Chosen extends Metric>(runs: { target: string }[], metrics: Chosen[]): Chosen[] {
  const kinds = runs.length ? runs.map(inHardware) : [false];
  return metrics.filter((metric) => kinds.includes(HARDWARE_METRICS.includes(metric)));
}

/** The metrics that components and profiles are broken down by. */
export type Cost = "cycles" | "random_bytes";
export const COSTS: Cost[] = ["cycles", "random_bytes"];
export const COST_OPTIONS = COSTS.map((value) => ({ value, label: METRICS[value] }));
