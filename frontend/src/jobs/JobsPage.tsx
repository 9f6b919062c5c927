import { useJobs } from "../api/queries";
import { sentence } from "../lib/format";
import { useUrlState } from "../lib/hooks";
import { QuickTour } from "../pages/QuickTour";
import { Segmented, ShowMore } from "../ui/controls";
import { Page } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";
import { JobTable } from "./parts";

const STATUSES = ["all", "queued", "running", "done", "failed", "cancelled"] as const;

export function JobsPage() {
  const url = useUrlState();
  const status = url.choice("status", STATUSES);
  const query = useJobs(status === "all" ? undefined : status);
  return (
    <Page title="Jobs">
      <Segmented
        look="tabs"
        label="Status"
        options={STATUSES.map((value) => ({ value, label: sentence(value) }))}
        value={status}
        onChange={(next) => url.update({ status: next })}
      />
      <Loaded query={query}>
        {({ pages }) => {
          const jobs = pages.flatMap(({ items }) => items);
          if (jobs.length) return <JobTable jobs={jobs} />;
          if (status !== "all") return <Empty title={`No job is ${status}`} />;
          return (
            <Empty title="No job has been submitted" action={<QuickTour />}>
              A job is a sweep over variants, shares and chips.
            </Empty>
          );
        }}
      </Loaded>
      <ShowMore pages={query} />
    </Page>
  );
}
