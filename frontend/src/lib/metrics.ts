export const METRICS = {
  cycles: "Cycles",
  random_bytes: "Random bytes",
  instructions: "Instructions",
  rng_wait_cycles: "Cycles waiting for rng",
  stack_bytes: "Stack bytes",
  code_bytes: "Code bytes",
  static_ram_bytes: "Static RAM bytes",
} as const;

export type Metric = keyof typeof METRICS;
export const METRIC_NAMES = Object.keys(METRICS) as Metric[];

/** The metrics that components and profiles are broken down by. */
export type Cost = "cycles" | "random_bytes";
export const COSTS: Cost[] = ["cycles", "random_bytes"];
export const COST_OPTIONS = COSTS.map((value) => ({ value, label: METRICS[value] }));
