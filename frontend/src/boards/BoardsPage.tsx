import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { Link, useNavigate } from "react-router";
import { body, client } from "../api/client";
import { targetsThat } from "../api/tables";
import type { Board, Job } from "../api/types";
import { dateTime, plural, sentence, words } from "../lib/format";
import { useCreation } from "../lib/once";
import { submitLink } from "../submit/draft";
import { Button, ButtonLink } from "../ui/buttons";
import type { Column } from "../ui/DataTable";
import { CodeBlock, Page, Section } from "../ui/layout";
import { Permitted } from "../ui/Permitted";
import { Records } from "../ui/Records";
import { Empty, Failure, Loaded } from "../ui/states";
import { JobLight, Tag, VirtualBoardTag } from "../ui/Tags";
import { ModelErrors } from "./ModelErrors";
import "./boards.css";

function LastCheck({ board: { checking, last_check, condition } }: { board: Board }) {
  // A failing board's reason has the cause already.
  const cause = condition === "failing" ? "the self-test failed" : last_check?.failure?.replace(/\.$/, "");
  const outcome =
    last_check && `Checked ${dateTime(last_check.finished_at)}: ${cause ?? "the self-test passed"}`;
  return (
    <span className="reason" role="status">
      {checking ? "Self-test under way…" : outcome && `${outcome}.`}
    </span>
  );
}

function toneOf({ alive, condition, running, failures, last_check }: Board): string {
  if (alive && (running.length || condition === "busy")) return "busy";
  if (!alive || condition !== "ready") return "bad";
  return failures || last_check?.failure ? "warn" : "good";
}

function State({ board }: { board: Board }) {
  const { alive, condition, running, virtual, failures, reason } = board;
  const [run] = running;
  return (
    <>
      <span className="tags">
        <span className={`light ${toneOf(board)}`}>
          {!alive ? "offline" : run ? "running" : words(condition)}
        </span>
        {run && <Link to={`/runs/${run}`}>run {run}</Link>}
        {virtual && <VirtualBoardTag />}
        {failures > 0 && <Tag tone="warn">{`${plural(failures, "failure")} in a row`}</Tag>}
      </span>
      {reason && <span className="reason">{sentence(reason)}.</span>}
      <LastCheck board={board} />
    </>
  );
}

function Boards({ boards }: { boards: Board[] }) {
  const navigate = useNavigate();
  const queries = useQueryClient();
  const calibrate = useCreation({
    mutationFn: (request: { profile: string; board: string }) =>
      body(client.POST("/api/v1/calibrations", { body: request })),
    onSuccess: (job) => navigate(`/boards/calibrations/${job.id}`),
  });
  const check = useMutation({
    mutationFn: (id: string) => body(client.POST("/api/v1/boards/{id}/check", { params: { path: { id } } })),
    onSettled: () => queries.invalidateQueries({ queryKey: ["boards"] }),
  });
  const actions = ({ id, alive, checking, condition, profiles: [profile], probe }: Board) =>
    alive && (
      <div className="actions board-actions">
        {condition === "ready" && profile && (
          <ButtonLink
            look="small"
            to={submitLink({ bench: [{ family: "a2b", target: targetsThat("needs_board")[0], profile }] })}
          >
            New job
          </ButtonLink>
        )}
        <Permitted scope="submit">
          {condition === "ready" && profile && (
            <Button
              look="small"
              aria-label={`Calibrate ${probe}`}
              disabled={calibrate.isPending}
              onClick={() => calibrate.mutate({ profile, board: id })}
            >
              Calibrate
            </Button>
          )}
          <Button
            look="small"
            aria-label={`Self-test ${probe}`}
            title="Overwrites the board's flash. A board that passes takes runs again"
            disabled={checking || check.isPending}
            onClick={() => check.mutate(id)}
          >
            Self-test
          </Button>
        </Permitted>
      </div>
    );
  const columns: Column<Board>[] = [
    {
      header: "Probe",
      cell: ({ probe, description, worker, last_seen }) => (
        <div className="lines">
          <span className="name" title={[description, `worker ${worker}`].filter(Boolean).join(", ")}>
            {probe}
          </span>
          <span className="hint">Last seen {dateTime(last_seen)}</span>
        </div>
      ),
    },
    { header: "State", cell: (board) => <State board={board} /> },
    {
      header: "Chip",
      cell: ({ chip, profiles }) => (
        <div className="lines">
          {chip ?? "–"}
          {profiles.length > 0 && <span className="hint">Runs as {profiles.join(", ")}</span>}
        </div>
      ),
    },
    { header: "Actions", cell: actions },
  ];
  return (
    <>
      <Records label="Boards" rows={boards} columns={columns} />
      <Failure error={calibrate.error} title="The calibration could not be started" />
      <Failure error={check.error} title="The self-test could not be started" />
    </>
  );
}

const CALIBRATIONS: Column<Job>[] = [
  { header: "Calibration", cell: ({ id, name }) => <Link to={`/boards/calibrations/${id}`}>{name}</Link> },
  { header: "Status", cell: (job) => <JobLight job={job} /> },
  { header: "Board", cell: ({ board }) => <span className="name">{board ?? "–"}</span> },
  { header: "Submitted", cell: ({ created_at }) => dateTime(created_at) },
];

export function BoardsPage() {
  const boards = useQuery({
    queryKey: ["boards"],
    queryFn: () => body(client.GET("/api/v1/boards")),
    refetchInterval: 2000,
  });
  const calibrations = useQuery({
    queryKey: ["calibrations"],
    queryFn: () => body(client.GET("/api/v1/calibrations")),
    refetchInterval: 5000,
  }).data;
  return (
    <Page title="Boards" lead="A run with the target “board” goes to a ready board with its profile.">
      <Loaded query={boards}>
        {(found) =>
          found.length ? (
            <Boards boards={found} />
          ) : (
            <Empty title="No worker has a board">
              Runs overwrite a board's flash, so a worker uses only the probes that it is given.
            </Empty>
          )
        }
      </Loaded>
      <ModelErrors />
      {calibrations && calibrations.length > 0 && (
        <Section title="Calibrations">
          <Records label="Calibrations" rows={calibrations} columns={CALIBRATIONS} />
        </Section>
      )}
      <Section title="Add a board">
        <CodeBlock
          label="Commands that add a board"
          text={`maskbench boards\nmaskbench worker --server ${location.origin} --probe ID`}
        />
        <p className="hint">
          The first lists the ids. To try it without a board, use <code>virtual:stm32f407</code>.
        </p>
      </Section>
    </Page>
  );
}
