import type { Point } from "../api/types";
import { reboundIn } from "./bindings";
import { toRows } from "./dimensions";
import type { Settings } from "./views";

/** Rows for tests. Their run ids rise in the order given. */
export const rows = (...changes: Partial<Point>[]) =>
  toRows(
    changes.map((change, index) => ({
      ...{ run_id: index + 1, job_id: 1, family: "a2b", variant: "one", shares: 2, order: 1, claim: "PINI" },
      ...{ params: { bits: 16, batch: 32 }, bindings: {}, workload: 1, seed: 1, extra: {} },
      ...{ profile: "stm32f407", rng: "trng", target: "emulator", toolchain: "gcc", flags: ["-O2"] },
      ...{ provenance: "modelled", toolchain_version: "12", model_version: "1", profile_hash: "aaaaaaaa" },
      ...{ cycles: 100, random_bytes: 8, validated: true },
      ...change,
    })) as Point[],
    reboundIn(undefined),
  );

export const SETTINGS: Settings = {
  ...{ view: "scaling", metric: "cycles", cost: "cycles", along: "shares", baseline: "", panelsBy: "auto" },
  ...{ page: 0, logX: false, logY: true, deep: false, normalised: false, slotOf: () => 1 },
};
