import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { body, client } from "../api/client";
import { byId, isLive } from "../api/queries";
import type { Calibration, Job } from "../api/types";
import { Progress, WaitingNotices } from "../jobs/parts";
import { useLiveJob } from "../jobs/useLiveJob";
import { count, signedPercent } from "../lib/format";
import { useUrlState } from "../lib/hooks";
import { type Column, DataTable } from "../ui/DataTable";
import { Page, Section } from "../ui/layout";
import { ById, type IdProps, Loaded, Notice } from "../ui/states";
import { StateLight } from "../ui/Tags";
import { boardHeading, ERROR_MEANING } from "./labels";

type Row = Calibration["rows"][number];

const BOARDS = { label: "Boards", to: "/boards" };
const TITLES = { rule: "Rules", gadget: "Gadgets" };
const unsigned = (fraction = 0) => `${(100 * fraction).toFixed(2)}%`;

function Rows({ calibration, kind }: { calibration: Calibration; kind: Row["kind"] }) {
  const url = useUrlState();
  const rows = calibration.rows.filter((row) => row.kind === kind);
  if (!rows.length) return null;
  const cycles = (value: number | null) => (kind === "rule" ? (value?.toFixed(2) ?? "–") : count(value));
  const columns: Column<Row>[] = [
    {
      id: "name",
      header: kind === "rule" ? "Rule" : "Gadget",
      cell: ({ name, run_id, failure }) => (
        <>
          <Link to={`/runs/${run_id}`}>{name}</Link>
          {failure && <span className="reason">{failure}</span>}
        </>
      ),
    },
    { id: "modelled", header: "Modelled", numeric: true, cell: ({ modelled }) => cycles(modelled) },
    {
      id: "board",
      header: boardHeading(calibration.provenance),
      numeric: true,
      cell: ({ board }) => cycles(board),
    },
    {
      id: "error",
      header: "Error",
      numeric: true,
      cell: ({ error }) => signedPercent(error),
      value: ({ error }) => error && Math.abs(error),
    },
  ];
  if (kind === "rule")
    columns.push({
      id: "code",
      header: "Instructions",
      cell: ({ code }) => <code className="muted">{code}</code>,
    });

  return (
    <Section title={TITLES[kind]}>
      <p>
        Mean absolute error {unsigned(calibration.mean_error[kind])}, worst{" "}
        {unsigned(calibration.worst_error[kind])}.
      </p>
      <DataTable label={TITLES[kind]} {...{ rows, columns }} sort={url.sort("")} />
    </Section>
  );
}

function Report({ job, calibration }: { job: Job; calibration: Calibration }) {
  return (
    <Page
      title={job.name}
      trail={[BOARDS]}
      lead={
        <span className="tags loose">
          <span role="status" aria-label="Job status">
            <StateLight state={job.status} />
          </span>
          <Link to={`/jobs/${job.id}`}>Job {job.id}</Link>
          {calibration.boards.map(({ probe }) => (
            <code key={probe}>{probe}</code>
          ))}
        </span>
      }
    >
      {isLive(job) && <Progress job={job} />}
      <WaitingNotices waiting={job.waiting} />
      {calibration.boards.some(({ virtual }) => virtual) && (
        <Notice tone="warn">
          A virtual probe leads to the emulator, so this compares the model with a model.
        </Notice>
      )}
      <Rows calibration={calibration} kind="rule" />
      <Rows calibration={calibration} kind="gadget" />
      <p className="hint">A rule's cycles are those of its instructions, run once. {ERROR_MEANING}</p>
    </Page>
  );
}

function LiveCalibration({ id, missing }: IdProps) {
  const job = useLiveJob(id);
  const calibration = useQuery({
    queryKey: ["calibration", id, job.data?.counts.finished],
    queryFn: () => body(client.GET("/api/v1/calibrations/{id}", byId(id))),
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={job} missing={missing}>
      {(live) => (
        <Loaded query={calibration} missing={missing}>
          {(found) => <Report job={live} calibration={found} />}
        </Loaded>
      )}
    </Loaded>
  );
}

export const CalibrationPage = () => <ById what="calibration" back={BOARDS} page={LiveCalibration} />;
