import type { Job, Provenance, Run, Status } from "../api/types";
import { words } from "../lib/format";
import { caveatsOf, type Claimant, NO_CLAIM, provenanceLabel } from "../lib/labels";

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

export function ProvenanceTag(of: { provenance: Provenance; target?: string }) {
  return <Tag title={provenanceLabel(of)}>{of.provenance}</Tag>;
}

export function Caveats({ of }: { of: Claimant & { claim_note: string | null } }) {
  return caveatsOf(of).map((caveat) => (
    <Tag key={caveat} tone="warn" title={(caveat === NO_CLAIM && of.claim_note) || undefined}>
      {caveat}
    </Tag>
  ));
}
