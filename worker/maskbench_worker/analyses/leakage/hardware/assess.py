"""From a checked design to its leakage verdict: t-tests of its toggles, and the probing check."""

import io
import time
from dataclasses import dataclass, field, replace
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from maskbench_core.analyses.leakage.cost import settle, why_refused
from maskbench_core.analyses.leakage.fields import LeakageFields
from maskbench_core.analyses.leakage.report import (
    LEAKAGE_VERSION,
    MAX_LISTED_LEAKS,
    T_TRACE_ARTIFACT,
    TRACES_ARTIFACT,
    AskedTest,
    Leak,
    LeakageReport,
    LeakageTest,
    Probe,
    TCurve,
    TCurves,
    TTrace,
)
from maskbench_core.errors import BadInputError
from maskbench_worker.analyses.leakage import statistics
from maskbench_worker.analyses.leakage.hardware import moments
from maskbench_worker.analyses.leakage.hardware.probing import Prober, registers_named
from maskbench_worker.analyses.leakage.hardware.toggles import Tracer, stages
from maskbench_worker.analyses.protocol import CannotAssessError
from maskbench_worker.circuits.design import Design
from maskbench_worker.run import Run
from maskbench_worker.subjects.circuit import Circuit

#: Processor time for one trace: for each net, and for each clock.
_NET_SECONDS, _CLOCK_SECONDS = 0.18e-9, 90e-9
_NAMED_INSTANCES = 3


def assess(run: Run, circuit: Circuit, asked: AskedTest) -> LeakageFields:
    spec, design, workload, artifacts = run.spec, circuit.design, circuit.workload(1), run.artifacts
    started, netlist, zero_masks = time.process_time(), design.netlist, spec.rng == "zero"
    found, probing, clocks = _Findings(), None, len(stages(netlist))
    passes = len(asked.fixed_secrets) + asked.export
    seconds = asked.traces * (len(netlist) * _NET_SECONDS + clocks * _CLOCK_SECONDS) * passes
    test = settle(asked, spec.shares, clocks, lambda _: seconds)
    if "toggle" in test.models:
        if not clocks:
            raise CannotAssessError("there is nothing to trace: the design has no register")
        if reason := why_refused(test, seconds, clocks, smaller="use fewer traces, shares or bits"):
            raise BadInputError(reason, key="leakage")
        tracers = [
            Tracer(netlist, design.modulus, workload, test, fixed, spec.seed, zero_masks)
            for fixed in test.fixed_secrets
        ]
        ranked = [(each, _t_tests(design, each, test)) for each in tracers]
        ranked.sort(key=lambda pair: -pair[1].peak(paired=True))
        tracer, found = ranked[0][0], reduce(_Findings.merged, (each for _, each in ranked))
        curves = [
            TCurves(fixed=of.fixed, addresses=[*range(clocks)], curves=each.curves) for of, each in ranked
        ]
        trace = TTrace.of(curves, 1, found.threshold)
        artifacts[T_TRACE_ARTIFACT] = trace.model_dump_json().encode()
        if test.export:
            artifacts[TRACES_ARTIFACT] = _exported(tracer, test, spec.seed)
    if "glitch" in test.models:
        removed = registers_named(netlist, test.without_register) if test.without_register else set()
        probing = Prober(netlist, design.modulus, workload, zero_masks=zero_masks, removed=removed).check()
        if probing.skipped and not found.curves:
            raise CannotAssessError(probing.skipped)
    leaking = sorted({f"toggles at order {leak.order}" for leak in found.leaks})
    leaking += ["glitch-extended probes"] * bool(probing and probing.flaws)
    report = LeakageReport(
        version=LEAKAGE_VERSION,
        test=test,
        instructions=found.clocks,
        samples=found.clocks,
        tests=found.tests,
        max_t_by_model={"toggle": found.peak(paired=False)} if found.curves else {},
        leaks=sorted(found.leaks, key=lambda leak: (leak.order, -abs(leak.t)))[:MAX_LISTED_LEAKS],
        leak_count=len(found.leaks),
        leaking=leaking,
        unconfirmed=found.unconfirmed,
        timing=[],
        probing=probing,
        processor_seconds=round(time.process_time() - started, 2),
    )
    fields = LeakageFields(verdict="leak" if leaking else "none_found", leakage=report)
    numbers = LeakageFields(max_t=found.peak(paired=True), threshold=found.threshold, traces=test.traces)
    return fields | numbers if found.curves else fields


@dataclass
class _Findings:
    clocks: int = 0
    tests: int = 0
    threshold: float = 0
    unconfirmed: int = 0
    curves: list[TCurve] = field(default_factory=list)
    leaks: list[Leak] = field(default_factory=list)

    def merged(self, other: "_Findings") -> "_Findings":
        """With those of another fixed secret. A probe that leaks with both keeps its graver leak."""
        curves = self.curves + other.curves
        ranked = sorted(self.leaks + other.leaks, key=lambda leak: (-leak.order, abs(leak.t)))
        leaks = [*{(leak.step, leak.paired_with): leak for leak in ranked}.values()]
        return replace(self, curves=curves, leaks=leaks, unconfirmed=self.unconfirmed + other.unconfirmed)

    def peak(self, *, paired: bool) -> float:
        return max(
            (abs(t) for each in self.curves if paired or each.name != "pairs" for t in each.t), default=0
        )


def _t_values(tracer: Tracer, test: LeakageTest, attempt: int) -> moments.TValues:
    classes = [tracer.traces(attempt, which) for which in range(2)]
    return moments.t_values(classes, tracer.class_sizes, test.test_order)


def _t_tests(design: Design, tracer: Tracer, test: LeakageTest) -> _Findings:
    """As for firmware, a hit must return on fresh traces, and a clock counts at its lowest order."""
    clocks = len(tracer.stages)
    apart = np.arange(clocks)[None, :] - np.arange(clocks)[:, None]
    is_pair = (apart > 0) & (apart <= test.window) & test.is_bivariate
    tests = len(test.fixed_secrets) * (clocks * test.test_order + int(is_pair.sum()))
    found = _Findings(clocks, tests, statistics.threshold(tests, test.traces))
    first, fresh = _t_values(tracer, test, 0), cache(partial(_t_values, tracer, test, 1))
    probe = cache(partial(_probe, design, tracer))
    leaked = np.zeros(clocks, bool)

    def confirmed(order: int, is_tested: Any, *, paired: bool) -> None:
        def of(values: moments.TValues) -> statistics.Floats:
            return values.bivariate if paired else np.asarray(values.univariate[order - 1])

        is_hit = is_tested & (np.abs(of(first)) > found.threshold)
        if not is_hit.any():
            return
        t, fresh_t = of(first)[is_hit], of(fresh())[is_hit]
        returns = statistics.is_confirmed(t, fresh_t, test.traces)
        found.unconfirmed += int((~returns).sum())
        for (*earlier, clock), *both in zip(
            np.argwhere(is_hit)[returns], t[returns], fresh_t[returns], strict=True
        ):
            leaked[clock] |= not paired
            found.leaks.append(
                Leak(
                    **dict(probe(int(clock))),
                    order=order,
                    fixed=tracer.fixed,
                    paired_with=probe(int(earlier[0])) if paired else None,
                    t=round(both[0], 2),
                    fresh_t=round(both[1], 2),
                    executions=1,
                    step=int(clock),
                )
            )

    for order, t in enumerate(first.univariate, 1):
        found.curves.append(TCurve(name="toggle", order=order, t=t.round(2).tolist()))
        confirmed(order, ~leaked, paired=False)
    if is_pair.any():
        t = np.where(is_pair, first.bivariate, 0)
        peaks = t[np.arange(clocks), np.abs(t).argmax(axis=1)]
        found.curves.append(TCurve(name="pairs", order=2, t=peaks.round(2).tolist()))
        confirmed(2, is_pair & ~leaked[:, None] & ~leaked[None, :], paired=True)
    return found


def _probe(design: Design, tracer: Tracer, clock: int) -> Probe:
    """The gadgets that are at work in that clock, or else whatever holds the value."""
    names = [design.netlist.register_names[net] for net in tracer.stages[clock].tolist()]
    at_work = [name for name in names if ".reg_delay" not in name] or names
    paths = list(dict.fromkeys(name.partition(".bit")[0].partition(".reg_")[0] for name in at_work))
    return Probe(
        address=clock,
        text=f"clock {clock}",
        function=", ".join(paths[:_NAMED_INSTANCES] + ["..."] * (len(paths) > _NAMED_INSTANCES)),
        file=None,
        line=None,
        model="toggle",
        part=f"{len(names):,} flip-flops",
    )


def _exported(tracer: Tracer, test: LeakageTest, seed: int) -> bytes:
    """The very traces that gave the t-values, in the arrays that firmware's have."""
    traces = np.concatenate([each for which in range(2) for each in tracer.traces(0, which)])
    classes = np.repeat(np.arange(2, dtype=np.uint16), tracer.class_sizes)
    order, clocks = (
        np.random.default_rng(seed).permutation(len(classes)),
        np.arange(traces.shape[1], dtype=np.uint32),
    )
    archive = io.BytesIO()
    np.savez(
        archive,
        traces=traces[order].astype(np.float32 if test.noise else np.int16),
        classes=classes[order],
        fixed=np.array(tracer.fixed, "S"),
        steps=clocks,
        addresses=clocks,
        models=np.full(len(clocks), b"toggle"),
    )
    return archive.getvalue()
