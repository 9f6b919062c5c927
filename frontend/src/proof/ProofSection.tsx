import { useRef } from "react";
import type { Run } from "../api/types";
import { Excerpt } from "../leakage/Excerpt";
import { MODELS, type Place } from "../leakage/model";
import { brief, code, WHERE } from "../leakage/tables";
import { groupBy } from "../lib/collections";
import { count, heading, hex, plural, sentence } from "../lib/format";
import { useUrlState } from "../lib/hooks";
import { Button } from "../ui/buttons";
import type { Column } from "../ui/DataTable";
import { Facts, Section } from "../ui/layout";
import { Records } from "../ui/Records";
import { Notice } from "../ui/states";
import { type Assumption, NOTIONS, type ProofReport, type Sighting } from "./model";
import "./proof.css";

const OUTCOMES = {
  proved: { tone: "info", words: "is proved" },
  refuted: { tone: "bad", words: "is refuted" },
  unknown: { tone: "warn", words: "is unknown, which is no pass" },
} as const;
const PLACES_UNFOLDED = 4;

function PlaceLine({ place }: { place: Place }) {
  const where = [place.function, place.file && `${place.file}:${place.line}`].filter(Boolean).join(", ");
  return (
    <p className="name">
      {brief(place)} <span className="muted">{where}</span>
    </p>
  );
}

function Assumed({ assumption: { text, citation, places } }: { assumption: Assumption }) {
  const lines = places.map((place, index) => <PlaceLine key={index} place={place} />);
  return (
    <>
      <p>
        {sentence(text)} {citation && <span className="muted">[{citation}]</span>}
      </p>
      {places.length > PLACES_UNFOLDED ? (
        <details>
          <summary>{plural(places.length, "instruction")}</summary>
          {lines}
        </details>
      ) : (
        lines
      )}
    </>
  );
}

/** The probes, and the disassembly around the one that is picked. */
function Probes({ id, report, tone }: { id: number; report: ProofReport; tone: "bad" | "warn" }) {
  const url = useUrlState();
  const excerpt = useRef<HTMLDivElement>(null);
  const { probes, place } = report;
  const marks = [
    ...probes.map(({ address, model }) => ({ address, tone, text: model })),
    ...(place ? [{ address: place.address, tone, text: "gave up here" }] : []),
    ...probes.flatMap(({ earlier }) =>
      earlier ? [{ address: earlier.address, tone: "plain" as const, text: "earlier word" }] : [],
    ),
  ];
  const picked = marks.find(({ address }) => String(address) === url.search.get("probe")) ?? marks[0];
  if (!picked) return null;
  const button = ({ address }: Place) => (
    <Button
      look="small"
      title="Show in the disassembly"
      onClick={() => {
        url.update({ probe: String(address) }, { replace: true });
        excerpt.current?.scrollIntoView({ block: "nearest" });
      }}
    >
      {hex(address)}
    </Button>
  );
  const columns: Column<Sighting>[] = [
    { header: "Address", cell: button },
    ...WHERE,
    { header: "Model", cell: ({ model, part }) => code(`${model} (${part})`) },
    {
      header: "After",
      cell: ({ earlier }) =>
        earlier ? (
          <>
            {button(earlier)} {code(earlier.text)}
          </>
        ) : (
          "–"
        ),
    },
    { header: "Sees", cell: ({ sees }) => <span className="name sees">{sees}</span> },
  ];
  return (
    <>
      {probes.length > 0 && <Records label="Probes" rows={probes} columns={columns} />}
      {place && (
        <Facts
          facts={[
            [
              "Gave up at",
              <>
                {button(place)} {code(place.text)}
              </>,
            ],
          ]}
        />
      )}
      <div ref={excerpt}>
        <Excerpt id={id} label="Disassembly at the picked probe" address={picked.address} marks={marks} />
      </div>
    </>
  );
}

export function ProofSection({ run }: { run: Run }) {
  const { proof, proof_report: report } = run.result ?? {};
  if (!proof || !report) return null;
  const { tone, words } = OUTCOMES[proof];
  const { models, assumptions } = report;
  const asked = run.spec.verify;
  const hasAllModels = MODELS.every((each) => models.includes(each));
  const scope = hasAllModels ? "" : models.join() === "value" ? " for values only" : " under some models";
  const work = [
    plural(report.instructions, "instruction"),
    plural(report.probe_count, "probe"),
    plural(report.kernels, "kernel"),
    `${report.processor_seconds < 10 ? report.processor_seconds.toFixed(2) : count(report.processor_seconds)} s`,
  ];
  return (
    <Section title="Proof">
      <Notice tone={tone} title={`${NOTIONS[report.notion]} at order ${report.order}${scope} ${words}`}>
        {sentence(report.reason)}
      </Notice>
      <Facts
        facts={[
          ["Models", hasAllModels ? "All seven" : models.join(", ")],
          ["Outputs", asked?.outputs.map(({ symbol }) => symbol).join(", ")],
          ["Declared public", asked?.public.join(", ")],
          ["Also seen", report.outputs.length > 0 && code(report.outputs.join(", "))],
          ["Decided by", report.method && heading(report.method)],
          ["Work", work.join(", ")],
        ]}
      />
      {tone !== "info" && <Probes id={run.id} {...{ report, tone }} />}
      {assumptions.length > 0 && (
        <div className="assumptions" role="group" aria-label="Assumptions">
          <h3>It assumes</h3>
          <Facts
            facts={[...groupBy(assumptions, ({ name }) => name)].map(([name, alike]) => [
              heading(name),
              alike.map((each, index) => <Assumed key={index} assumption={each} />),
            ])}
          />
          <p className="hint">
            A proof holds for this image, in these models. It says nothing more of silicon.
          </p>
        </div>
      )}
    </Section>
  );
}
