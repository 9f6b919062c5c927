import { expect, test } from "vitest";
import type { Catalogue } from "../api/types";
import { reboundIn } from "./bindings";

const variant = (calls: Record<string, string>, bindings = {}) => ({
  calls: Object.fromEntries(Object.entries(calls).map(([family, name]) => [family, { variant: name }])),
  bindings,
});
const families = {
  kem: { variants: { mixed: variant({ add: "ripple", hash: "plain", and: "dom" }, { "add.and": "isw" }) } },
  add: { variants: { ripple: variant({ and: "dom" }) } },
  hash: { variants: { plain: variant({ and: "pini1" }) } },
};
const DEFAULTS = { add: "ripple", hash: "plain", "add.and": "isw", "hash.and": "pini1", and: "dom" };

test.each([
  [DEFAULTS, ""],
  [{}, ""],
  [{ ...DEFAULTS, "add.and": "dom" }, "add.and=dom"],
  [{ add: "ripple", hash: "plain", and: "isw" }, "and=isw"],
  [{ ...DEFAULTS, refresh: "sni" }, "refresh=sni"],
])("%j departs by %j", (bindings, departure) => {
  expect(reboundIn({ families } as unknown as Catalogue)({ family: "kem", variant: "mixed", bindings })).toBe(
    departure,
  );
});
