import type { Schemas } from "../api/types";

export type Leak = LeakageReport["leaks"][number];
export type LeakageConfig = Schemas["LeakageConfigInput"];
export type LeakageReport = Schemas["LeakageReport-Output"];
export type LeakageTest = Schemas["LeakageTest-Output"];
export type Place = Pick<Leak, "address" | "text" | "function" | "file" | "line">;
export type TimingDependence = LeakageReport["timing"][number];
export type TTrace = Schemas["TTrace"];

export const MODELS = ["value", "register", "operand", "result", "load", "store", "memory"] as const;
export const MOMENTS = ["mean", "variance", "skewness"] as const;
export const HARDWARE_MODELS = ["toggle", "glitch"] as const;
