import type { Job, Labels, Provenance, Run, Status } from "../api/types";
import { words } from "../lib/format";

type Tone = "plain" | "good" | "busy" | "warn" | "bad";
type State = Status | Job["status"] | Run["state"];

const TONES: Partial<Record<State, Tone>> = {
  ok: "good",
  done: "good",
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
