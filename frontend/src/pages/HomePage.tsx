import { useMemo } from "react";
import { Link } from "react-router";
import { useCatalogue, useJobs, usePoints } from "../api/queries";
import { mainCosts } from "../api/tables";

import { metricsIn, toRows } from "../compare/dimensions";
import { costFigure, linesOf } from "../compare/views";
import { Figure } from "../figures/Figure";
import { useVariantSlots } from "../figures/Key";
import { JobTable } from "../jobs/parts";
import { sum } from "../lib/collections";
import { plural } from "../lib/format";
import { submitLink } from "../submit/draft";
import { ButtonLink } from "../ui/buttons";
import { Section, useTitle } from "../ui/layout";
import { Loaded } from "../ui/states";
import { QuickTour, useQuickTour } from "./QuickTour";

const RECENT_JOBS = 5;

function Ways() {
  const families = Object.values(useCatalogue().data?.families ?? {});
  const variants = sum(families.map((family) => Object.keys(family.variants).length));
  const ways = [
    {
      to: "/catalogue",
      title: "Browse the catalogue",
      text: `${families.length ? `${plural(variants, "variant")} in ${plural(families.length, "family", "families")}` : "Every variant"}, each with its citation and the notion that it claims.`,
    },
    {
      to: "/papers",
      title: "Check the papers",
      text: "Their tables, cell by cell, beside the same cases run here.",
    },
    {
      to: submitLink({ bench: [{ function: "" }] }),
      title: "Measure your own code",
      text: "C and assembly at any share count, or a prebuilt ELF, down to the cycles of each instruction.",
    },
  ];
  return (
    <ul className="ways">
      {ways.map(({ to, title, text }) => (
        <li key={title}>
          <Link to={to}>{title}</Link>
          <p>{text}</p>
        </li>
      ))}
    </ul>
  );
}

/** The first panel of a job's main cost. */
function Latest({ id }: { id: number }) {
  const slotOf = useVariantSlots();
  const plot = usePoints({ job: [id] }).data;
  const all = useMemo(() => toRows(plot), [plot]);
  const figure = useMemo(() => {
    const [metric = "cycles"] = metricsIn(all, mainCosts());
    const rows = all.filter(({ point }) => point.family !== "elf");
    const [lines = []] = linesOf(metric, rows, "auto");
    const shown = lines.flatMap((line) => line.rows);
    return costFigure(metric, shown, "none", slotOf);
  }, [all, slotOf]);
  return figure && <Figure figure={figure} />;
}

export function HomePage() {
  useTitle("Overview");
  const tour = useQuickTour();
  const jobs = useJobs(undefined, RECENT_JOBS);
  const latest = jobs.data?.pages[0]?.items.find(
    (job) => job.finished_at && (job.counts.statuses.ok ?? 0) > 1,
  );
  return (
    <div className="page">
      <div className="hero">
        <div className="hero-text">
          <p className="eyebrow">Masked cryptography on the Cortex-M4</p>
          <h1>What does each share cost?</h1>
          <p className="lead">
            maskbench builds masked firmware in every variant and at every order, runs it under a cycle model,
            checks its output, and counts cycles, randomness and memory on the same work.
          </p>
          <div className="actions">
            <QuickTour />
            <ButtonLink to="/submit">Set up a sweep</ButtonLink>
          </div>
          <p className="hint">{tour?.description}</p>
        </div>
        {latest && <Latest id={latest.id} />}
      </div>
      <Ways />
      <Loaded query={jobs}>
        {({ pages: [first] }) =>
          first?.items.length ? (
            <Section title="Recent jobs" aside={<ButtonLink to="/compare">Compare the results</ButtonLink>}>
              <JobTable jobs={first.items} />
            </Section>
          ) : null
        }
      </Loaded>
    </div>
  );
}
