import type { components } from "./schema";

export type Schemas = components["schemas"];

export type Bench = Schemas["BenchInput"];
export type Board = Schemas["Board"];
export type Calibration = Schemas["Calibration"];
export type Catalogue = Schemas["ColouredCatalogue"];
export type Component = Schemas["Component-Output"];
export type Config = Schemas["ConfigInput"];
export type Family = Schemas["Family"];
export type Job = Schemas["Job"];
export type Labels = Schemas["Labels"];
export type Pending = Schemas["Pending"];
export type Plot = Schemas["Plot"];
export type Point = Schemas["Point"];
export type Preview = Schemas["Preview"];
export type Problem = Schemas["Problem"];
export type Profile = Schemas["Profile"];
export type Result = Schemas["StoredResult"];
export type Run = Schemas["Run"];
export type RunSpec = Schemas["RunSpec"];
export type Secret = Schemas["SecretConfigInput"];
export type Variant = Schemas["Variant"];
export type Worker = Schemas["Worker"];

export type Provenance = Result["provenance"];
export type Status = Result["status"];
export type RunProfile = Schemas["RunProfile"];
export type Call = RunProfile["tree"];
export type FunctionCost = Schemas["FunctionCost"];
export type Instruction = Schemas["ListedInstruction"];
export type PaperTable = Schemas["PaperTable"];
export type PaperCell = Schemas["PaperCell"];
export type PublishedFigure = Schemas["PublishedFigure"];
