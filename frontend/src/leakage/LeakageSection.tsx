import { useQuery } from "@tanstack/react-query";
import { useMemo, useRef } from "react";
import { body, client } from "../api/client";
import { byId } from "../api/queries";
import { isCircuit } from "../api/tables";
import type { Run } from "../api/types";
import { unique } from "../lib/collections";
import { count, plural } from "../lib/format";
import { type UrlState, useUrlState } from "../lib/hooks";
import { Button } from "../ui/buttons";
import { optionsOf, Segmented } from "../ui/controls";
import { Section } from "../ui/layout";
import { Loaded, Notice } from "../ui/states";
import { Excerpt } from "./Excerpt";
import { describeProbing, FlawTable, ToggleTable } from "./hardwareTables";
import { type Leak, type LeakageReport, type TTrace } from "./model";
import { LeakTable, TimingTable } from "./tables";
import { TTracePlot } from "./TTracePlot";
import { peakIn, scaled, type Span, spanIn } from "./zoom";
import "./leakage.css";

/** Points on either side of a leak that is asked for. */
const NEAR_A_LEAK = 40;
const ZOOM_STEP = 4;

function numberIn(url: UrlState, key: string, below: number): number | undefined {
  const text = url.search.get(key) ?? "";
  return /^\d{1,10}$/.test(text) && Number(text) < below ? Number(text) : undefined;
}

function Explorer({ id, whole, report }: { id: number; whole: TTrace; report: LeakageReport }) {
  const url = useUrlState();
  const orders = unique(whole.curves.map(({ order }) => String(order))).sort();
  const order = url.choice("order", [String(report.leaks[0]?.order ?? 1), ...orders]);
  const secrets = [whole.fixed, whole.other?.fixed].flatMap((fixed) => fixed ?? []);
  const fixed = url.choice("fixed", [report.leaks[0]?.fixed ?? whole.fixed ?? "", ...secrets]);
  const trace = useMemo(() => {
    const own = whole.other?.fixed === fixed ? whole.other : whole;
    return { ...whole, ...own, curves: own.curves.filter((curve) => String(curve.order) === order) };
  }, [whole, fixed, order]);
  const { length } = trace.addresses;
  const inClocks = report.test.models.includes("toggle");
  const unit = inClocks ? "clock" : "instruction";
  const highest = useMemo(() => peakIn(trace.curves, [0, length]), [trace, length]);
  const span = spanIn(url.search.get("span"), length);
  const point = numberIn(url, "point", length) ?? highest;
  const zoom = (next: Span) => url.update({ span: next.join("-") }, { replace: true });
  const by = (factor: number) => () =>
    zoom(scaled(span, factor, point >= span[0] && point < span[1] ? point : (span[0] + span[1]) / 2, length));
  return (
    <>
      <div className="page-head">
        {orders.length > 1 && (
          <Segmented label="Order" {...url.control("order", optionsOf(orders))} value={order} />
        )}
        {secrets.length > 1 && (
          <Segmented
            label="Fixed secret"
            {...url.control("fixed", optionsOf<string>(secrets.sort().reverse()))}
            value={fixed}
          />
        )}
        <p className="hint">
          Drag to zoom, and click for the {unit}. Dashes mark the threshold.
          {trace.stride > 1 && ` Each point is the peak of ${trace.stride} instructions.`}
        </p>
        <div className="actions">
          {Object.entries({
            "Zoom in": by(1 / ZOOM_STEP),
            "Zoom out": by(ZOOM_STEP),
            "Whole call": by(length),
          }).map(([label, action]) => (
            <Button key={label} look="small" onClick={action}>
              {label}
            </Button>
          ))}
        </div>
      </div>
      <div className="plate">
        <TTracePlot
          {...{ trace, span, point }}
          label={inClocks ? "Clocks after the input" : "Instructions into the call"}
          onZoom={zoom}
          onPick={(next) => url.update({ point: String(next), address: null }, { replace: true })}
        />
      </div>
      <p className="hint" role="status">
        At {unit} {count(point * trace.stride)}, t is{" "}
        {trace.curves.map(({ name, t }) => `${t[point]} (${name})`).join(", ")}.
      </p>
      {!inClocks && (
        <Excerpt
          id={id}
          address={numberIn(url, "address", 2 ** 32) ?? trace.addresses[point] ?? 0}
          label="Disassembly at the picked point"
          marks={report.leaks.map(({ address, model }) => ({ address, text: model, tone: "bad" }))}
        />
      )}
    </>
  );
}

function Report({ run, report }: { run: Run; report: LeakageReport }) {
  const url = useUrlState();
  const top = useRef<HTMLDivElement>(null);
  const hasTrace = run.artifacts.some(({ name }) => name === "t-trace.json");
  const trace = useQuery({
    queryKey: ["t-trace", run.id],
    queryFn: () => body(client.GET("/api/v1/runs/{id}/t-trace", byId(run.id))),
    staleTime: Infinity,
    enabled: hasTrace,
  });
  const { verdict, max_t, threshold, partial, covers } = run.result ?? {};
  const Leaks = isCircuit(run.spec) ? ToggleTable : LeakTable;

  function show({ step, order, fixed, address }: Leak) {
    const point = Math.floor(step / (trace.data?.stride ?? 1));
    const span = `${Math.max(0, point - NEAR_A_LEAK)}-${point + NEAR_A_LEAK}`;
    url.update({ point: String(point), span, order: String(order), fixed, address: String(address) });
    top.current?.scrollIntoView({ block: "start" });
  }

  return (
    <Section title="Leakage">
      <div ref={top}>
        <Notice
          tone={verdict === "leak" ? "bad" : "info"}
          title={
            verdict === "leak"
              ? "It leaks"
              : partial
                ? "No leak was found in a partial test"
                : "No leak was found"
          }
        >
          {covers}{" "}
          {report.tests > 0 &&
            `The largest |t| is ${max_t?.toFixed(1)}, against a threshold of ${threshold?.toFixed(1)} for ${plural(report.tests, "test")}. `}
          {report.probing && `${describeProbing(report.probing, report.test)} `}
          {report.unconfirmed > 0 && `${plural(report.unconfirmed, "hit")} did not return on fresh traces. `}
          {report.leak_count > report.leaks.length &&
            `The strongest ${report.leaks.length} of ${count(report.leak_count)} leaks are listed. `}
          A simulation is no substitute for a lab.
        </Notice>
      </div>
      {hasTrace && (
        <Loaded query={trace}>{(whole) => <Explorer id={run.id} {...{ whole, report }} />}</Loaded>
      )}
      {report.leaks.length > 0 && <Leaks leaks={report.leaks} onShow={show} />}
      {isCircuit(run.spec) ? (
        <FlawTable flaws={report.probing?.flaws ?? []} />
      ) : report.timing.length ? (
        <TimingTable timing={report.timing} />
      ) : (
        <p className="hint">No branch, address or division time differed between the traces.</p>
      )}
    </Section>
  );
}

export function LeakageSection({ run }: { run: Run }) {
  return run.result?.leakage ? <Report run={run} report={run.result.leakage} /> : null;
}
