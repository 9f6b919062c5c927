import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { API, body, client } from "../api/client";
import { byId } from "../api/queries";
import { isCircuit, metricsOn } from "../api/tables";
import type { Result, Run } from "../api/types";
import { BoardSection } from "../boards/BoardSection";
import { Badges } from "../ui/Badges";
import { LibraryButtons } from "../exports/buttons";
import { count, heading, hex, plural, sentence } from "../lib/format";
import { link } from "../lib/hooks";
import { ButtonLink, DownloadLink } from "../ui/buttons";
import { CodeBlock, Facts, Page, Section } from "../ui/layout";
import { ById, type IdProps, Loaded, Notice, Notices } from "../ui/states";
import { Caveats, ProvenanceTag, StateLight, Tag } from "../ui/Tags";
import { Analyses } from "./Analyses";
import { Breakdown } from "./Breakdown";
import { VerilogButtons } from "./HardwareFiles";
import { Inputs } from "./Inputs";
import { Operations } from "./Operations";
import { Published } from "./Published";
import { Readouts } from "./Readouts";
import { Reproduce } from "./Reproduce";

const JOBS = { label: "Jobs", to: "/jobs" };

function Printed({ result: { returned, output }, wasCalled }: { result: Result; wasCalled: boolean }) {
  if (returned === null && !output) return null;
  return (
    <Section title="Output">
      {returned !== null && (
        <Facts
          facts={[[wasCalled ? "r0" : "Exit status", <code>{`${returned} (${hex(returned)})`}</code>]]}
        />
      )}
      {output && <CodeBlock label="UART output" text={output} />}
    </Section>
  );
}

function LogAndArtifacts({ run: { id, artifacts, result } }: { run: Run }) {
  const log = useQuery({
    queryKey: ["log", id, result?.finished_at],
    queryFn: () =>
      body(client.GET("/api/v1/runs/{id}/log", { ...byId(id), parseAs: "text" })).then((text) => text ?? ""),
  });
  const files = artifacts.map(({ name, size }) => (
    <DownloadLink key={name} href={`${API}/runs/${id}/artifacts/${encodeURIComponent(name)}`}>
      {" "}
      {name} <span className="muted">{count(Math.ceil(size / 1024))} KiB</span>
    </DownloadLink>
  ));
  return (
    <Section title="Log and artifacts" aside={files.length > 0 && files}>
      <Loaded query={log}>
        {(text) =>
          text.trim() ? (
            <CodeBlock label="Log" text={text} short={result?.status === "ok"} />
          ) : (
            <p className="hint">The log is empty.</p>
          )
        }
      </Loaded>
    </Section>
  );
}

function RunView({ run }: { run: Run }) {
  const { id, job_id, spec, result } = run;
  const isOk = result?.status === "ok";
  const { family } = result ?? spec;
  const subject = spec.origin ? `${spec.variant} (${spec.origin})` : spec.variant;
  return (
    <Page
      title={spec.prebuilt ? subject : `${family} · ${subject} · ${plural(spec.shares, "share")}`}
      trail={[JOBS, { label: `Job ${job_id}`, to: `/jobs/${job_id}` }]}
      lead={
        <span className="tags">
          <span className="spaced">Run {id}</span>
          <span className="spaced">
            <StateLight state={result?.status ?? run.state} />
          </span>
          {isOk && <ProvenanceTag provenance={result.provenance} labels={run.labels} />}
          {result && <Badges of={result} />}
          <Caveats of={run.labels} />
          {result?.reused && <Tag>reused</Tag>}
          {result?.reused_from && (
            <Link to={`/runs/${result.reused_from}`}>from run {result.reused_from}</Link>
          )}
        </span>
      }
      actions={
        isOk &&
        !spec.prebuilt && (
          <>
            <ButtonLink to={link("/compare", { family, metric: metricsOn([spec])[0] ?? null })}>
              Compare with its family
            </ButtonLink>
            {isCircuit(spec) ? <VerilogButtons run={run} /> : <LibraryButtons of={spec} />}
          </>
        )
      }
    >
      {run.waiting && (
        <Notice tone="warn" title="No worker can serve this">
          {sentence(run.waiting)}
        </Notice>
      )}
      {result?.error && (
        <Notice
          tone={["unsupported", "cancelled"].includes(result.status) ? "info" : "bad"}
          title={isOk ? "It could not be assessed" : heading(result.status)}
        >
          {result.error}
        </Notice>
      )}
      {isOk && <Readouts result={result} />}
      {result && <Notices tone="info" texts={result.notes.map(sentence)} />}
      {isOk && <Operations result={result} />}
      {result && <Printed result={result} wasCalled={Boolean(spec.prebuilt?.call)} />}
      {result && <BoardSection result={result} />}
      <Analyses run={run} />
      {isOk && <Published result={result} />}
      {isOk && <Breakdown run={run} />}
      <Inputs run={run} />
      <Reproduce run={run} />
      {result && <LogAndArtifacts run={run} />}
    </Page>
  );
}

function LiveRun({ id, missing }: IdProps) {
  const query = useQuery({
    queryKey: ["run", id],
    queryFn: () => body(client.GET("/api/v1/runs/{id}", byId(id))),
    refetchInterval: ({ state }) => (state.data && state.data.state !== "finished" ? 1000 : false),
  });
  return (
    <Loaded query={query} missing={missing}>
      {(run) => <RunView run={run} />}
    </Loaded>
  );
}

export const RunPage = () => <ById what="run" back={JOBS} page={LiveRun} />;
