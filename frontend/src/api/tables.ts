/** The server's tables of metrics, targets, analyses and schemes. No page is drawn before they have arrived. */
import { useQuery } from "@tanstack/react-query";
import { body, client } from "./client";
import type { components } from "./schema";

type Tables = components["schemas"]["Capabilities"];
type MetricEntry = Tables["metrics"][number];
export type Metric = MetricEntry["name"];
export type Analysis = Tables["analyses"][number];
export type Badge = Pick<components["schemas"]["Badge"], "run_id" | "label" | "covers" | "tone">;

export const tables = {} as Tables;

export function useTables() {
  const queryFn = async () => Object.assign(tables, await body(client.GET("/api/v1/capabilities")));
  return useQuery({ queryKey: ["tables"], queryFn, staleTime: Infinity });
}

/** A stored result may outlive the extension that gave it its metric or target. */
export const metricNamed = (name: string) => tables.metrics.find((each) => each.name === name);
export const targetNamed = (name: string) => tables.targets.find((each) => each.name === name);
export const schemeNamed = (kind: string) => tables.schemes.find((each) => each.name === kind);
export const labelOf = (metric: string) => metricNamed(metric)?.label ?? metric;
export const isCircuit = ({ target }: { target: string }) => targetNamed(target)?.is_circuit ?? false;
export const targetsThat = (flag: "is_circuit" | "needs_board") =>
  tables.targets.filter((each) => each[flag]).map(({ name }) => name);

export const metricsThat = (holds: (metric: MetricEntry) => boolean) =>
  tables.metrics.filter(holds).map(({ name }) => name);
export const majorMetrics = () => metricsThat(({ is_minor }) => !is_minor);
/** Those that the target of some run gives, the main cost first. */
export const metricsOn = (runs: { target: string }[]) =>
  metricsThat(({ targets }) => runs.some(({ target }) => targets.includes(target)));
export const mainCosts = () => tables.targets.flatMap(({ name }) => metricsOn([{ target: name }])[0] ?? []);

/** The fields of an analysis that an extension added are not among the generated types. */
export const fieldOf = (of: object, name: string) => (of as Record<string, unknown>)[name];
export const badgeOf = (of: object, { badge_field }: Analysis) => fieldOf(of, badge_field) as Badge | null;
export const verdictsOn = (of: object) => tables.analyses.flatMap((each) => badgeOf(of, each)?.label ?? []);

/** The metrics that components and profiles are broken down by. */
export type Cost = "cycles" | "random_bytes";
export const COSTS: Cost[] = ["cycles", "random_bytes"];
