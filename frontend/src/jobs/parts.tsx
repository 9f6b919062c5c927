import { Link } from "react-router";
import type { Job } from "../api/types";
import { sum } from "../lib/collections";
import { count, dateTime, duration, plural, sentence, words } from "../lib/format";
import type { Column } from "../ui/DataTable";
import { Records } from "../ui/Records";
import { Notice } from "../ui/states";
import { JobLight, Tag } from "../ui/Tags";
import "./jobs.css";

export function WaitingNotices({ waiting }: { waiting: Job["waiting"] }) {
  return waiting.map(({ runs, reason }) => (
    <Notice key={reason} tone="warn" title={`No worker can serve ${plural(runs, "run")}`}>
      {sentence(reason)}. <Link to="/workers">See the workers</Link>
    </Notice>
  ));
}

export function Progress({ job: { counts, id } }: { job: Job }) {
  const ok = counts.statuses.ok ?? 0;
  const assessed = (...tones: Job["tone"][]) =>
    sum(counts.assessed.filter(({ tone }) => tones.includes(tone)).map(({ runs }) => runs));
  const parts = {
    good: ok - assessed("plain", "warn", "bad"),
    warn: assessed("warn"),
    bad: counts.failed + assessed("bad"),
    plain: counts.finished - ok - counts.failed + assessed("plain"),
    busy: counts.running,
  };
  return (
    <div
      className="progress"
      role="progressbar"
      aria-label={`Finished runs of job ${id}`}
      aria-valuemax={counts.total}
      aria-valuenow={counts.finished}
    >
      {Object.entries(parts).map(([tone, runs]) => (
        <span key={tone} className={tone} style={{ width: `${(100 * runs) / counts.total}%` }} />
      ))}
    </div>
  );
}

/** A job's status, and what its analyses found. */
export function Outcome({ job, isAnnounced }: { job: Job; isAnnounced?: boolean }) {
  return (
    <span className="tags outcome">
      <span {...(isAnnounced && { role: "status", "aria-label": "Job status" })}>
        <JobLight job={job} />
      </span>
      {job.counts.assessed.map(({ label, tone, runs }, index) => (
        <Tag key={index} tone={tone}>{`${count(runs)} × ${label}`}</Tag>
      ))}
    </span>
  );
}

export function tally({ counts }: Job): string {
  // A run that leaks has the status `ok` too, which must not read as a pass.
  const analysed = sum(counts.assessed.map(({ runs }) => runs));
  const entries = Object.entries({
    ...counts.statuses,
    ok: (counts.statuses.ok ?? 0) - analysed,
    "with an analysis": analysed,
    running: counts.running,
    queued: counts.queued,
    reused: counts.reused,
  });
  return entries
    .filter(([, runs]) => runs)
    .map(([status, runs]) => `${count(runs)} ${words(status)}`)
    .join(" · ");
}

export function timeTaken({ created_at, finished_at }: Job): string | null {
  return finished_at && duration((Date.parse(finished_at) - Date.parse(created_at)) / 1000);
}

const COLUMNS: Column<Job>[] = [
  { header: "Job", numeric: true, cell: (job) => job.id },
  {
    header: "Name",
    cell: (job) => (
      <span className="tags prose">
        <Link to={`/jobs/${job.id}`}>{job.name}</Link>
        {job.priority !== 0 && <Tag>{`priority ${job.priority}`}</Tag>}
        {job.waiting.length > 0 && <Tag tone="warn">no worker can serve this</Tag>}
      </span>
    ),
  },
  { header: "Status", cell: (job) => <Outcome job={job} /> },
  { header: "Progress", cell: (job) => <Progress job={job} /> },
  { header: "Runs", cell: tally },
  {
    header: "Submitted",
    cell: (job) => [dateTime(job.created_at), job.submitted_by].filter(Boolean).join(" by "),
  },
  { header: "Took", numeric: true, cell: (job) => timeTaken(job) ?? "–" },
];

export function JobTable({ jobs }: { jobs: Job[] }) {
  return <Records label="Jobs" rows={jobs} columns={COLUMNS} />;
}
