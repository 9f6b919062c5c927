import { Link } from "react-router";
import type { Job, Status } from "../api/types";
import { count, dateTime, duration, plural, sentence, words } from "../lib/format";
import { type Column, DataTable } from "../ui/DataTable";
import { Notice } from "../ui/states";
import { StateLight, Tag } from "../ui/Tags";

export function WaitingNotices({ waiting }: { waiting: Job["waiting"] }) {
  return waiting.map(({ runs, reason }) => (
    <Notice key={reason} tone="warn" title={`No worker can serve ${plural(runs, "run")}`}>
      {sentence(reason)}. <Link to="/workers">See the workers</Link>
    </Notice>
  ));
}

export function Progress({ job: { counts, id } }: { job: Job }) {
  const ok = counts.statuses.ok ?? 0;
  const parts = {
    good: ok,
    bad: counts.failed,
    plain: counts.finished - ok - counts.failed,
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

export function tally({ counts }: Job): string {
  const entries = Object.entries({
    ...counts.statuses,
    running: counts.running,
    queued: counts.queued,
    reused: counts.reused,
  });
  return (entries as [Status, number][])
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
  { header: "Status", cell: (job) => <StateLight state={job.status} /> },
  { header: "Progress", cell: (job) => <Progress job={job} /> },
  { header: "Runs", cell: tally },
  {
    header: "Submitted",
    cell: (job) => [dateTime(job.created_at), job.submitted_by].filter(Boolean).join(" by "),
  },
  { header: "Took", numeric: true, cell: (job) => timeTaken(job) ?? "–" },
];

export function JobTable({ jobs }: { jobs: Job[] }) {
  return <DataTable label="Jobs" rows={jobs} columns={COLUMNS} />;
}
