import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { body, client } from "../api/client";
import { byId, isLive } from "../api/queries";
import type { Calibration, Job } from "../api/types";
import { Outcome, Progress, WaitingNotices } from "../jobs/parts";
import { useJobAction } from "../jobs/useJobAction";
import { useLiveJob } from "../jobs/useLiveJob";
import { count, signedPercent } from "../lib/format";
import { useUrlState } from "../lib/hooks";
import { Button } from "../ui/buttons";
import { type Column, DataTable } from "../ui/DataTable";
import { Page, Section } from "../ui/layout";
import { Permitted } from "../ui/Permitted";
import { ById, Failure, type IdProps, Loaded, Notice } from "../ui/states";
import { boardHeading, ERROR_MEANING } from "./labels";
import "./boards.css";

type Row = Calibration["rows"][number];

const BOARDS = { label: "Boards", to: "/boards" };
const TITLES = { rule: "Rules", gadget: "Gadgets" };

function Rows({ calibration, kind }: { calibration: Calibration; kind: Row["kind"] }) {
  const url = useUrlState();
  const rows = calibration.rows.filter((row) => row.kind === kind);
  const cycles = (value: number | null) => (kind === "rule" ? (value?.toFixed(2) ?? "–") : count(value));
  const columns: Column<Row>[] = [
    {
      id: "name",
      header: kind === "rule" ? "Rule" : "Gadget",
      cell: ({ name, run_id, failure }) => (
        <div className="calibrated">
          <Link to={`/runs/${run_id}`}>{name}</Link>
          {failure && <span className="reason">{failure}</span>}
        </div>
      ),
    },
    { id: "modelled", header: "Modelled", numeric: true, cell: ({ modelled }) => cycles(modelled) },
    {
      id: "board",
      header: calibration.boards.length ? boardHeading(calibration.provenance) : "Board",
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
  if (calibration.boards.length > 1)
    columns.push({ header: "Probe", cell: ({ probe }) => <span className="name">{probe ?? "–"}</span> });
  if (kind === "rule")
    columns.push({
      id: "code",
      header: "Instructions",
      cell: ({ code }) => <code className="muted">{code}</code>,
    });

  return (
    <Section title={TITLES[kind]}>
      <p>{calibration.summaries[kind]}</p>
      {rows.length > 0 && <DataTable label={TITLES[kind]} {...{ rows, columns }} sort={url.sort("")} />}
    </Section>
  );
}

function Report({ job, calibration }: { job: Job; calibration: Calibration }) {
  const act = useJobAction(job.id);
  return (
    <Page
      title={job.name}
      trail={[BOARDS]}
      lead={
        <span className="tags loose">
          <Outcome job={job} isAnnounced />
          <Link to={`/jobs/${job.id}`}>Job {job.id}</Link>
          {calibration.boards.map(({ probe }) => (
            <code key={probe}>{probe}</code>
          ))}
        </span>
      }
      actions={
        isLive(job) && (
          <Permitted scope="submit">
            <Button disabled={act.isPending} onClick={() => act.mutate("cancel")}>
              Cancel
            </Button>
          </Permitted>
        )
      }
    >
      <Failure error={act.error} title="The calibration was not cancelled" />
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
