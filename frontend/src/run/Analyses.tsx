import type { FunctionComponent } from "react";
import { fieldOf, tables } from "../api/tables";
import type { Run } from "../api/types";
import { LeakageSection } from "../leakage/LeakageSection";
import { heading } from "../lib/format";
import { ProofSection } from "../proof/ProofSection";
import { Facts, Section } from "../ui/layout";

const OWN_SECTIONS: Record<string, FunctionComponent<{ run: Run }>> = {
  leakage: LeakageSection,
  verify: ProofSection,
};

/** A section for each analysis that gave a verdict: its own, or else a list of its fields. */
export function Analyses({ run }: { run: Run }) {
  const result = run.result ?? {};
  const textOf = (value: unknown) =>
    typeof value === "object" ? value && JSON.stringify(value) : String(value);
  return tables.analyses
    .filter(({ verdict_field }) => fieldOf(result, verdict_field))
    .map(({ name, fields }) => {
      const Own = OWN_SECTIONS[name];
      return Own ? (
        <Own key={name} run={run} />
      ) : (
        <Section key={name} title={heading(name)}>
          <Facts facts={fields.map((field) => [heading(field), textOf(fieldOf(result, field))])} />
        </Section>
      );
    });
}
