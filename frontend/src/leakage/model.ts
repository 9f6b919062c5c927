import type { components } from "../api/schema";

type Schemas = components["schemas"];

export type Badge = Schemas["Badge"];
export type Leak = LeakageReport["leaks"][number];
export type LeakageConfig = Schemas["LeakageConfigInput"];
export type LeakageReport = Schemas["LeakageReport-Output"];
export type LeakageTest = Schemas["LeakageTest-Output"];
export type Place = Pick<Leak, "address" | "text" | "function" | "file" | "line">;
export type TimingDependence = LeakageReport["timing"][number];
export type TTrace = Schemas["TTrace"];

export const MODELS = ["value", "register", "operand", "result", "load", "store", "memory"] as const;
export const HARDWARE_MODELS = ["toggle", "glitch"] as const;

export function badgeLabel({ verdict, order, test }: Badge): string {
  if (verdict === "leak") return `leaks at order ${order}`;
  const isPartial =
    test.within || test.noise || (!test.models.includes("toggle") && test.models.length < MODELS.length);
  return `none found to order ${order}${isPartial ? " (partial test)" : ""}`;
}

export function describeTest(test: LeakageTest): string {
  const inClocks = test.models.includes("toggle");
  if (test.models.includes("glitch") && !inClocks) return "every glitch-extended probe at order 1";
  return [
    `${test.traces.toLocaleString("en-US")} simulated traces`,
    `${test.classes} (${test.fixed})`,
    test.test_order === 1 ? "order 1" : `orders 1 to ${test.test_order}`,
    test.test_order > 1 &&
      test.window > 0 &&
      `pairs within ${test.window} ${inClocks ? "clocks" : "instructions"}`,
    test.noise > 0 && `noise ${test.noise}`,
    test.within && `within ${test.within}`,
    `models ${test.models.join(", ")}`,
  ]
    .filter(Boolean)
    .join("; ");
}

/** The options of `maskbench leak` that give this test. */
export function optionsOf({ export: exports, models, ...test }: LeakageTest): string[] {
  const given = Object.entries({ ...test, models: models.join(",") }).filter(([, value]) => value != null);
  const options = given.flatMap(([key, value]) => [`--${key.replace("_", "-")}`, String(value)]);
  return exports ? [...options, "--export", "traces"] : options;
}
