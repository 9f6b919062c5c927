import type { Preview, RunSpec } from "../api/types";
import { groupBy, unique } from "../lib/collections";
import { count, plural } from "../lib/format";
import { NO_CLAIM } from "../lib/labels";
import { WaitingNotices } from "../jobs/parts";
import { Notice } from "../ui/states";

const MOST_REASONS = 6;

function Reasons({ runs, reasonOf }: { runs: RunSpec[]; reasonOf: (run: RunSpec) => string | null }) {
  const reasons = [...groupBy(runs, reasonOf)];
  return (
    <ul className="reasons">
      {reasons.slice(0, MOST_REASONS).map(([reason, affected]) => (
        <li key={reason}>
          <span className="name">{unique(affected.map(({ variant }) => variant)).join(", ")}</span>: {reason}
        </li>
      ))}
      {reasons.length > MOST_REASONS && <li>and {plural(reasons.length - MOST_REASONS, "more reason")}</li>}
    </ul>
  );
}

export function SweepPreview({ preview }: { preview: Preview }) {
  return (
    <>
      <p className="run-count" role="status">
        <strong>{count(preview.count)}</strong> {preview.count === 1 ? "run" : "runs"}
      </p>
      {preview.unsupported_count > 0 && (
        <Notice
          tone="info"
          title={`${count(preview.unsupported_count)} unsupported, and will be listed as such`}
        >
          <Reasons runs={preview.unsupported} reasonOf={(run) => run.unsupported} />
        </Notice>
      )}
      {preview.unclaimed_count > 0 && (
        <Notice tone="warn" title={`${count(preview.unclaimed_count)} with ${NO_CLAIM}`}>
          <Reasons runs={preview.unclaimed} reasonOf={(run) => run.claim_note} />
        </Notice>
      )}
      <WaitingNotices waiting={preview.waiting} />
    </>
  );
}
