import { useJobs } from "../api/queries";
import { sentence } from "../lib/format";
import { useUrlState } from "../lib/hooks";
import { QuickTour } from "../pages/QuickTour";
import { optionsOf, Segmented, ShowMore } from "../ui/controls";
import { Page } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";
import { JobTable } from "./parts";

const STATUSES = ["all", "queued", "running", "done", "failed", "cancelled"] as const;

export function JobsPage() {
  const url = useUrlState();
  const status = url.control("status", optionsOf(STATUSES, sentence));
  const query = useJobs(status.value === "all" ? undefined : status.value);
  return (
    <Page title="Jobs">
      <Segmented look="tabs" label="Status" {...status} />
      <Loaded query={query}>
        {({ pages }) => {
          const jobs = pages.flatMap(({ items }) => items);
          if (jobs.length) return <JobTable jobs={jobs} />;
          if (status.value !== "all") return <Empty title={`No job is ${status.value}`} />;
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
