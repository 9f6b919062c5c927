import { useMemo } from "react";
import { useNavigate } from "react-router";
import { usePoints } from "../api/queries";
import { majorMetrics } from "../api/tables";
import { toRows } from "../compare/dimensions";
import { costFigure } from "../compare/views";
import { Figure } from "../figures/Figure";
import { useVariantSlots } from "../figures/Key";
import { unique } from "../lib/collections";
import { link, useUrlState } from "../lib/hooks";
import { ButtonLink } from "../ui/buttons";
import { optionsOf, Segmented } from "../ui/controls";
import { Section } from "../ui/layout";
import { OtherJob } from "./OtherJob";

/** Time, randomness and area against shares, for one family of the job at a time. */
export function JobPlots({ id }: { id: number }) {
  const url = useUrlState();
  const navigate = useNavigate();
  const slotOf = useVariantSlots();
  const plot = usePoints({ job: [id] }).data;
  const all = useMemo(() => toRows(plot), [plot]);
  const families = unique(all.map(({ point }) => point.family));
  const tabs = url.control("family", optionsOf(families));
  const family = tabs.value;
  const figures = useMemo(() => {
    const rows = all.filter(({ point }) => point.family === family);
    // One image has one point, which is no plot.
    if (family === "elf" && rows.length === 1) return [];
    return majorMetrics().flatMap((metric) => costFigure(metric, rows, "auto", slotOf) ?? []);
  }, [all, family, slotOf]);
  if (!families.length) return null;
  const comparing = (...others: string[]) => link("/compare", { job: [String(id), ...others], family });
  return (
    <Section
      title="Plots"
      aside={
        <>
          <OtherJob jobs={[id]} onChoose={(other) => void navigate(comparing(other))} />
          <ButtonLink to={comparing()}>Open in Compare</ButtonLink>
        </>
      }
    >
      {families.length > 1 && <Segmented look="tabs" label="Family" {...tabs} />}
      <div className={figures[0]?.panels.length === 1 ? "columns" : "stack"}>
        {figures.map((figure) => (
          <Figure key={figure.title} figure={figure} />
        ))}
      </div>
    </Section>
  );
}
