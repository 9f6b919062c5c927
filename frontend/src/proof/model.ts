import type { Schemas } from "../api/types";

export type ProofConfig = Schemas["ProofConfigInput"];
export type ProofReport = Schemas["ProofReport-Output"];
export type Assumption = ProofReport["assumptions"][number];
export type Sighting = ProofReport["probes"][number];

export const NOTIONS = { probing: "Probing security", ni: "NI", sni: "SNI", pini: "PINI" } as const;
