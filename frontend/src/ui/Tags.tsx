import type { Job, Labels, Provenance, Run, Status } from "../api/types";
import { words } from "../lib/format";

type Tone = "plain" | "good" | "busy" | "warn" | "bad";
type State = Status | Run["state"];

const TONES: Partial<Record<State, Tone>> = {
  ok: "good",
  running: "busy",
  queued: "plain",
  finished: "plain",
  cancelled: "plain",
  unsupported: "plain",
};

export function Tag({ tone = "plain", title, children }: { tone?: Tone; title?: string; children: string }) {
  return (
    <span className={`tag ${tone}`} title={title}>
      {children}
    </span>
  );
}

export function StateLight({ state }: { state: State }) {
  return <span className={`light ${TONES[state] ?? "bad"}`}>{words(state)}</span>;
}

/** A job that is done may still have found a leak, so the server gives its tone. */
export function JobLight({ job: { status, tone } }: { job: Job }) {
  return <span className={`light ${status === "running" ? "busy" : tone}`}>{status}</span>;
}

export function VirtualBoardTag() {
  return (
    <Tag tone="warn" title="It leads to the emulator, so its results are modelled">
      virtual board
    </Tag>
  );
}

export function ProvenanceTag({
  provenance,
  labels,
}: {
  provenance: Provenance;
  labels?: { source: string };
}) {
  return <Tag title={labels?.source}>{provenance}</Tag>;
}

export function Caveats({ of }: { of: Labels }) {
  return Object.entries(of.caveats).map(([caveat, reason]) => (
    <Tag key={caveat} tone="warn" title={reason ?? undefined}>
      {caveat}
    </Tag>
  ));
}
