import { useMemo } from "react";
import { isLive, jobConfig, useRuns, useSubmit } from "../api/queries";
import { majorMetrics } from "../api/tables";
import type { Job, Status } from "../api/types";
import { count, dateTime, heading, sentence } from "../lib/format";
import { useUrlState } from "../lib/hooks";
import { ExportLinks } from "../results/ExportLinks";
import { Button, ButtonLink } from "../ui/buttons";
import { optionsOf, Segmented, ShowMore } from "../ui/controls";
import { Page, Section } from "../ui/layout";
import { Permitted } from "../ui/Permitted";
import { ById, Failure, type IdProps, Loaded, Notices } from "../ui/states";
import { CaseTable } from "./CaseTable";
import { JobPlots } from "./JobPlots";
import { Outcome, Progress, tally, timeTaken, WaitingNotices } from "./parts";
import { useJobAction } from "./useJobAction";
import { useLiveJob } from "./useLiveJob";

const JOBS = { label: "Jobs", to: "/jobs" };

function Runs({ job }: { job: Job }) {
  const url = useUrlState();
  const statuses = ["all", ...Object.keys(job.counts.statuses)];
  const tabs = url.control("status", optionsOf(statuses, heading));
  const status = tabs.value;
  const query = useRuns(job.id, { status: status === "all" ? undefined : [status as Status], limit: 200 });
  const rows = useMemo(
    () =>
      query.data?.pages.flatMap(({ items }) =>
        items.map((run) => ({ ...run, axes: run.result ?? run.spec })),
      ) ?? [],
    [query.data],
  );
  // Sorting a part of the runs would pass for the order of them all.
  const sort = query.hasNextPage ? undefined : url.sort("run_id");
  const shown = { job: String(job.id), status: status === "all" ? null : status, sort: sort?.by ?? null };
  return (
    <Section title="Runs" aside={<ExportLinks query={shown} />}>
      {statuses.length > 2 && <Segmented look="tabs" label="Status" {...tabs} />}
      <Loaded query={query}>
        {() => <CaseTable label="Runs" cases={rows} metrics={majorMetrics} sort={sort} />}
      </Loaded>
      <ShowMore pages={query} />
    </Section>
  );
}

function JobView({ job }: { job: Job }) {
  const { id, counts } = job;
  const rerun = useSubmit();
  const act = useJobAction(id);
  const button = (label: string, onClick: () => void) => (
    <Button disabled={act.isPending || rerun.isPending} onClick={onClick}>
      {label}
    </Button>
  );
  const mayRetry = counts.failed > 0 || Boolean(counts.statuses.cancelled);
  const facts = [
    `Job ${id}`,
    dateTime(job.created_at),
    job.submitted_by && `by ${job.submitted_by}`,
    job.board && `on ${job.board}`,
    job.priority !== 0 && `priority ${job.priority}`,
    job.finished_at && `took ${timeTaken(job)}`,
  ];
  return (
    <Page
      title={job.name}
      trail={[JOBS]}
      lead={facts.filter(Boolean).join(" · ")}
      actions={
        <>
          <ButtonLink to={`/submit?job=${id}`}>Edit as new</ButtonLink>
          <Permitted scope="submit">
            {isLive(job) && button("Cancel", () => act.mutate("cancel"))}
            {mayRetry &&
              button(counts.failed ? "Retry failed runs" : "Retry cancelled runs", () => act.mutate("retry"))}
            {!isLive(job) &&
              button("Force a rerun", () =>
                rerun.mutate({
                  config: () => jobConfig(id),
                  priority: job.priority,
                  force: true,
                  board: job.board,
                }),
              )}
          </Permitted>
        </>
      }
    >
      <Failure error={act.error ?? rerun.error} title="That did not work" />
      <div className="gauge plate">
        <div className="gauge-line">
          <Outcome job={job} isAnnounced />
          <span className="muted">{tally(job)}</span>
          <span className="gauge-count">
            {count(counts.finished)} <span className="muted">/ {count(counts.total)}</span>
          </span>
        </div>
        <Progress job={job} />
      </div>
      <WaitingNotices waiting={job.waiting} />
      <Notices tone="warn" texts={job.warnings.map(sentence)} />
      <JobPlots id={id} />
      <Runs job={job} />
    </Page>
  );
}

function LiveJob({ id, missing }: IdProps) {
  return (
    <Loaded query={useLiveJob(id)} missing={missing}>
      {(job) => <JobView job={job} />}
    </Loaded>
  );
}

export const JobPage = () => <ById what="job" back={JOBS} page={LiveJob} />;
