"""The rules that turn two measured commits into changes, findings and a verdict."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, get_args

from maskbench_core.model import Record
from maskbench_core.results import Status
from maskbench_core.tracking import rank_test
from maskbench_core.tracking.attribution import Costs, FunctionChange, function_changes, responsible
from maskbench_core.tracking.budgets import (
    METRICS,
    RANDOMNESS_METRICS,
    Budget,
    Metric,
    Rule,
    exceeds,
    rule_for,
)
from maskbench_core.tracking.leaks import new_leaks
from maskbench_core.tracking.measurements import Case, Environment, Measured

FindingKind = Literal["failing", "missing", "leak", "randomness_drop", "regression", "over_limit", "creep"]
#: From the gravest down. A case takes the gravest of its metrics, and a commit that of its cases.
Verdict = Literal[FindingKind, "no_baseline", "within_budget", "improved", "unchanged"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
FINDING_KINDS: tuple[FindingKind, ...] = get_args(FindingKind)


class Change(Record):
    metric: Metric
    base: int | None
    head: int
    verdict: Verdict
    #: The budget that it breaks, or why it cannot be judged.
    reason: str | None = None
    #: The function that moved furthest in the same direction.
    function: str | None = None
    limit: int | None = None
    #: The value at the pinned release.
    pinned: int | None = None
    #: Of the rank test, for a board's cycles.
    p_value: float | None = None
    #: The base broke the same budget by at least as much, so this commit is not the cause.
    inherited: bool = False


class CaseComparison(Record):
    case: Case
    environment: Environment
    #: The case and environment's part of a series id.
    key: str
    verdict: Verdict
    #: Why it fails, is missing or has no baseline.
    reason: str | None = None
    #: The leaks that the head has and the base has not: in words, and as `function/model`.
    leak: str | None = None
    leaking: list[str] = []
    base_status: Status | None
    head_status: Status | None
    base_run_id: int | None
    head_run_id: int | None
    #: Every metric that the head has, changed or not.
    metrics: list[Change] = []
    functions: list[FunctionChange] = []


def gravest(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=VERDICTS.index, default="no_baseline")


def pair(base: Sequence[Measured], head: Sequence[Measured]) -> list[tuple[Measured | None, Measured | None]]:
    """Each head run with the most similar base run, and then the base runs that are left."""
    likeness: list[Callable[[Measured], object]] = [
        lambda run: run.series_key,
        lambda run: (run.case_key, run.case.workload, run.environment.model_dump_json()),
        lambda run: run.case_key,
    ]
    partners: dict[int, Measured] = {}
    left = list(base)
    for key in likeness:
        waiting = defaultdict(list)
        for run in left:
            waiting[key(run)].append(run)
        for index, run in enumerate(head):
            if index not in partners and waiting[key(run)]:
                partners[index] = waiting[key(run)].pop(0)
        left = [run for runs in waiting.values() for run in runs]
    return [*((partners.get(index), run) for index, run in enumerate(head)), *((run, None) for run in left)]


def why_no_baseline(base: Measured | None, head: Measured) -> str | None:
    if base is None:
        return "the base does not have this case"
    if not base.is_ok:
        return f"at the base it ended as {base.result.status}"
    if base.environment != head.environment:
        return f"a new series starts: {head.environment.differences(base.environment)}"
    if base.case.workload != head.case.workload:
        return f"a new series starts: workload {base.case.workload} to {head.case.workload}"
    return None


def compare_runs(
    base: Sequence[Measured],
    head: Sequence[Measured],
    budgets: Sequence[Budget] = (),
    pinned: Sequence[Measured] = (),
    costs: Callable[[int], Costs] = lambda run_id: {},
) -> list[CaseComparison]:
    releases = {
        new.series_key: old for old, new in pair(pinned, head) if new and not why_no_baseline(old, new)
    }
    return [
        _compare_case(old, new, budgets, releases.get(new.series_key) if new else None, costs)
        for old, new in pair(base, head)
    ]


def _compare_case(
    base: Measured | None,
    head: Measured | None,
    budgets: Sequence[Budget],
    release: Measured | None,
    costs: Callable[[int], Costs],
) -> CaseComparison:
    either = head or base
    assert either
    verdict: Verdict
    leak, leaking = None, list[str]()
    metrics: list[Change] = []
    functions: list[FunctionChange] = []
    reason: str | None
    if head is None:
        verdict, reason = "missing", "the base has this case, and the head does not"
    elif not head.is_ok:
        verdict, reason = "failing", f"{head.result.status}: {head.result.error}"
    else:
        reason = why_no_baseline(base, head)
        baseline = None if reason else base
        if baseline and baseline.result.image_hash != head.result.image_hash:
            functions = function_changes(costs(baseline.run_id), costs(head.run_id))
        metrics = list(_changes(baseline, head, budgets, release, functions))
        leak, leaking = new_leaks(base.result if base else None, head.result)
        verdict = "leak" if leak else gravest(change.verdict for change in metrics)
    return CaseComparison(
        case=either.case,
        environment=either.environment,
        key=either.series_key,
        verdict=verdict,
        reason=reason,
        leak=leak,
        leaking=leaking,
        base_status=base.result.status if base else None,
        head_status=head.result.status if head else None,
        base_run_id=base.run_id if base else None,
        head_run_id=head.run_id if head else None,
        metrics=metrics,
        functions=functions,
    )


def _changes(
    base: Measured | None,
    head: Measured,
    budgets: Sequence[Budget],
    release: Measured | None,
    functions: Sequence[FunctionChange],
) -> Iterator[Change]:
    for metric in METRICS:
        if (now := head.value(metric)) is None:
            continue
        before, pinned = (run.value(metric) if run else None for run in (base, release))
        delta, p_value, why_unjudged = None if before is None else now - before, None, None
        if base and metric == "cycles" and head.environment.provenance == "measured":
            samples = [run.result.cycle_samples or [] for run in (base, head)]
            if min(map(len, samples)) < rank_test.MIN_SAMPLES:
                delta, why_unjudged = None, f"a board needs {rank_test.MIN_SAMPLES} samples on each side"
            elif (p_value := rank_test.p_value(*samples)) >= rank_test.SIGNIFICANCE:
                delta = 0
        if base and metric == "random_bytes" and base.result.modelled and head.result.modelled:
            # Under a real generator, rejection sampling draws another number of words each time.
            delta = head.result.modelled.random_bytes - base.result.modelled.random_bytes
        verdict, reason = _judge(metric, rule := rule_for(budgets, head.result, metric), now, delta, pinned)
        is_over_still = verdict == "over_limit" and delta is not None and delta <= 0
        yield Change(
            metric=metric,
            base=before,
            head=now,
            verdict=verdict,
            reason=reason or why_unjudged,
            function=responsible(functions, metric, delta or 0),
            limit=rule.limit,
            pinned=pinned,
            p_value=p_value,
            inherited=is_over_still,
        )


def _judge(
    metric: Metric, rule: Rule, now: int, delta: int | None, pinned: int | None
) -> tuple[Verdict, str | None]:
    if delta is not None and exceeds(delta, rule.rise, now - delta):
        return "regression", f"may rise by {rule.rise}" if rule.rise != "0" else "may not rise"
    if delta is not None and exceeds(-delta, rule.drop, now - delta):
        allowed = f"may drop by {rule.drop}" if rule.drop != "0" else "may not drop"
        if metric in RANDOMNESS_METRICS:
            return "randomness_drop", f"{allowed}: is a refresh lost?"
        return "regression", allowed
    if rule.limit is not None and now > rule.limit:
        return "over_limit", f"the limit is {rule.limit:,}"
    if delta is None:
        return "no_baseline", None
    if delta > 0 and pinned is not None and exceeds(now - pinned, rule.drift, pinned):
        return "creep", f"{now - pinned:+,} since the pinned release's {pinned:,}; may drift by {rule.drift}"
    return "within_budget" if delta > 0 else "improved" if delta < 0 else "unchanged", None
