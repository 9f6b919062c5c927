import { Link } from "react-router";
import { useWorkers } from "../api/queries";
import type { Worker } from "../api/types";
import { dateTime, sentence, words } from "../lib/format";
import type { Column } from "../ui/DataTable";
import { CodeBlock, Page, Section } from "../ui/layout";
import { Records } from "../ui/Records";
import { Empty, Loaded, Notice } from "../ui/states";
import { Tag } from "../ui/Tags";

function WorkerLight({ worker: { alive, trouble, board } }: { worker: Worker }) {
  if (!alive || trouble) return <span className="light bad">{alive ? "cannot get work" : "offline"}</span>;
  if (!board || board.condition === "ready") return <span className="light good">online</span>;
  return (
    <Link className={`light ${board.condition === "busy" ? "busy" : "bad"}`} to="/boards">
      board: {words(board.condition)}
    </Link>
  );
}

const COLUMNS: Column<Worker>[] = [
  { header: "Worker", cell: ({ name }) => <span className="name">{name}</span> },
  {
    header: "State",
    cell: (worker) => (
      <span className="tags">
        <WorkerLight worker={worker} />
        {!worker.current && <Tag tone="warn">other code or firmware</Tag>}
      </span>
    ),
  },
  { header: "Busy slots", numeric: true, cell: ({ running, slots }) => `${running.length} / ${slots}` },
  {
    header: "Runs",
    cell: ({ running }) => (
      <span className="tags">
        {running.length
          ? running.map((id) => (
              <Link key={id} to={`/runs/${id}`}>
                {id}
              </Link>
            ))
          : "–"}
      </span>
    ),
  },
  {
    header: "Toolchains",
    cell: ({ offer }) =>
      Object.entries(offer.toolchains)
        .map((entry) => entry.join(" "))
        .join(", ") || "none",
  },
  { header: "Targets", cell: ({ offer }) => [...offer.targets, ...offer.boards].join(", ") },
  { header: "Sandbox", cell: ({ offer }) => (offer.sandbox ? "yes" : "none") },
  { header: "Last seen", cell: ({ last_seen }) => dateTime(last_seen) },
];

function Troubles({ workers }: { workers: Worker[] }) {
  return workers.map(
    ({ id, name, alive, trouble }) =>
      alive &&
      trouble && (
        <Notice key={id} tone="warn" title={`${name} cannot get work`}>
          {sentence(trouble)}.
        </Notice>
      ),
  );
}

export function WorkersPage() {
  return (
    <Page
      title="Workers"
      lead="A run goes to a worker that offers its toolchain and target, and has the job's code and firmware."
    >
      <Loaded query={useWorkers()}>
        {(workers) =>
          workers.length ? (
            <>
              <Troubles workers={workers} />
              <Records label="Workers" rows={workers} columns={COLUMNS} />
            </>
          ) : (
            <Empty title="No worker is connected">Jobs wait in the queue until one is.</Empty>
          )
        }
      </Loaded>
      <Section title="Add a worker">
        <CodeBlock
          label="Command that starts a worker"
          text={`maskbench worker --server ${location.origin}`}
        />
        <p className="hint">On another machine it needs a token with the scope “worker”.</p>
      </Section>
    </Page>
  );
}
