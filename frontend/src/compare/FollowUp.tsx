import { skipToken, useQuery } from "@tanstack/react-query";
import { followUp, type FollowUpQuery, usePoints } from "../api/queries";
import { unique } from "../lib/collections";
import { link, useUrlState } from "../lib/hooks";
import { runFilter } from "../lib/runLinks";
import { Button, ButtonLink } from "../ui/buttons";
import { Failure } from "../ui/states";
import { dimensionsOf, keyIn, positionOf, type Row, sortedGroups, toRows } from "./dimensions";

interface Props {
  add: FollowUpQuery["add"];
  /** Those that lack it. */
  rows: Row[];
}

const SWEEPS = {
  speeds: {
    changes: "rng",
    isWanted: (row: Row) => positionOf(row, "rng") !== undefined,
    action: "Set up a sweep over TRNG speeds",
  },
  unmasked: {
    changes: "shares",
    isWanted: ({ point }: Row) => point.shares === 1,
    action: "Set up the unmasked runs",
  },
};

/** A link to the form, with these very runs changed along one axis. The server works out the config. */
function Sweep({ add, rows }: Props) {
  const { changes, action } = SWEEPS[add];
  const others = dimensionsOf(rows).filter((each) => each !== changes);
  const run = runFilter(sortedGroups(rows, others).map(([{ point }]) => point.run_id));
  const { data, error } = useQuery({
    queryKey: ["follow-up", run, add],
    queryFn: run ? () => followUp({ run, add }) : skipToken,
    staleTime: Infinity,
  });
  if (run === null) return <p className="hint">Filter these results to get a sweep for them.</p>;
  if (!data && !error)
    return (
      <span className="hint" aria-busy>
        Working out the sweep
      </span>
    );
  return (
    <>
      {data?.config && (
        <ButtonLink look="primary" to={link("/submit", { run, add })}>
          {action}
        </ButtonLink>
      )}
      {data?.reasons.map((reason) => (
        <p key={reason} className="hint">
          Not possible for {reason}.
        </p>
      ))}
      <Failure error={error} title="There is no sweep for these results" />
    </>
  );
}

/** A view of some jobs, or a frozen one, may lack only what another job has run. */
function FromOtherJobs({ add, rows }: Props) {
  const url = useUrlState();
  const { changes, isWanted } = SWEEPS[add];
  const everything = usePoints({ family: unique(rows.map(({ point }) => point.family)) }).data;
  if (!everything) return null;
  // An origin depends on what else a plot has.
  const dimensions = dimensionsOf(rows).filter((each) => each !== changes && each !== "origin");
  const work = (row: Row) => keyIn(row, dimensions) + row.point.labels.code;
  const [wanted, had] = [new Set(rows.map(work)), new Set(rows.map((row) => work(row) + row.at[changes]))];
  const found = toRows(everything).filter(
    (row) => isWanted(row) && wanted.has(work(row)) && !had.has(work(row) + row.at[changes]),
  );
  const [shown, others] = [url.search.getAll("job"), unique(found.map(({ point }) => String(point.job_id)))];
  const isShown = (id: string) => shown.includes(id) && !url.search.has("until");
  if (others.every(isShown)) return <Sweep {...{ add, rows }} />;
  const job = shown.length ? unique([...shown, ...others]) : null;
  return (
    <Button look="primary" onClick={() => url.update({ job, until: null, page: null })}>
      Take them from job {others.join(", ")}
    </Button>
  );
}

export function FollowUp(props: Props) {
  const { search } = useUrlState();
  return search.has("job") || search.has("until") ? <FromOtherJobs {...props} /> : <Sweep {...props} />;
}
