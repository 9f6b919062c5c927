"""The rules that turn two measured commits into changes, findings and a verdict."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from maskbench_core.analyses.proof.analysis import VERIFY
from maskbench_core.analyses.table import ANALYSES
from maskbench_core.model import Record
from maskbench_core.records.metrics import METRICS, RANDOMNESS_METRICS, TRACKED_METRICS, TrackedMetric
from maskbench_core.records.results import Status
from maskbench_core.sweeps.budgets import Budget, Rule, exceeds, rule_for
from maskbench_core.verdicts import rank_test
from maskbench_core.verdicts.attribution import Costs, FunctionChange, function_changes, responsible
from maskbench_core.verdicts.leakage_tests import Leaking
from maskbench_core.verdicts.leaks import new_leaks, why_unchecked, why_weakened
from maskbench_core.verdicts.measurements import Case, Environment, Measured
from maskbench_core.verdicts.pairing import Pair, comparable_metrics, pair, why_no_baseline
from maskbench_core.verdicts.proofs import why_lost, why_unknown

FindingKind = Literal[
    "failing",
    "missing",
    "leak",
    "lost_verdict",
    "weakened",
    "randomness_drop",
    "regression",
    "over_limit",
    "creep",
]
#: From the gravest down. A case takes the gravest of its metrics, and a commit that of its cases.
Verdict = Literal[FindingKind, "unknown", "no_baseline", "within_budget", "improved", "unchanged"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
FINDING_KINDS: tuple[FindingKind, ...] = get_args(FindingKind)


class Change(Record):
    metric: TrackedMetric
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
    #: In a history, where part of the change undoes earlier findings: the rest, which is what is judged.
    own_change: int | None = None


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
    #: How the head's leakage test covers less than the base's.
    weakened: str | None = None
    #: By name, each other analysis that the head fails or stops passing, in words.
    lost_verdicts: dict[str, str] = {}
    #: Why the head's proof is undecided, where that is no finding.
    unknown: str | None = None
    #: Where the case was broken at the base: the commit before it that stood in.
    baseline_commit: str | None = None
    base_status: Status | None
    head_status: Status | None
    base_run_id: int | None
    head_run_id: int | None
    #: Every metric that the head has, changed or not.
    metrics: list[Change] = []
    functions: list[FunctionChange] = []


@dataclass(frozen=True)
class Past:
    """What the commits before the base mean for one case."""

    #: The commits with findings that the head undoes.
    undone: Sequence[str] = ()
    #: How much of each function's change only gives back what they changed, by metric and function.
    given_back: Mapping[tuple[TrackedMetric, str], int] = field(default_factory=dict)
    #: Found earlier and never seen gone, though the base's test may not show them.
    leaks: Collection[Leaking] = ()
    #: By metric, what the head changes in the other functions that it edits.
    besides: Mapping[TrackedMetric, int] = field(default_factory=dict)


def gravest(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=VERDICTS.index, default="no_baseline")


def compare_runs(
    base: Sequence[Measured],
    head: Sequence[Measured],
    budgets: Sequence[Budget] = (),
    pinned: Sequence[Measured] = (),
    costs: Callable[[int], Costs] = lambda run_id: {},
) -> list[CaseComparison]:
    return compare_pairs(pair(base, head), budgets, pair(pinned, head), costs)


def compare_pairs(
    pairs: Sequence[Pair],
    budgets: Sequence[Budget],
    pinned: Sequence[Pair],
    costs: Callable[[int], Costs],
    pasts: Sequence[Past] = (),
) -> list[CaseComparison]:
    """`pinned` pairs the head's runs with the release's."""
    releases = {
        new.series_key: old.redrawn or old
        for old, new in pinned
        if old and new and not why_no_baseline(old, new)
    }
    return [
        _compare_case(old, new, budgets, releases.get(new.series_key) if new else None, costs, past)
        for (old, new), past in zip(pairs, pasts or [Past()] * len(pairs), strict=True)
    ]


def _compare_case(
    base: Measured | None,
    head: Measured | None,
    budgets: Sequence[Budget],
    release: Measured | None,
    costs: Callable[[int], Costs],
    past: Past,
) -> CaseComparison:
    either = head or base
    assert either
    verdict: Verdict
    leak, leaking, weakened, unknown = None, list[str](), None, None
    losses: dict[str, str] = {}
    metrics: list[Change] = []
    functions: list[FunctionChange] = []
    reason: str | None
    baseline = base and (base.redrawn or base)
    if head is None:
        verdict, reason = "missing", "the base has this case, and the head does not"
    elif not head.is_ok:
        verdict, reason = "failing", f"{head.result.status}: {head.result.error}"
    else:
        reason, comparable = why_no_baseline(base, head), comparable_metrics(base, head)
        if baseline and comparable and baseline.result.image_hash != head.result.image_hash:
            changed = function_changes(costs(baseline.run_id), costs(head.run_id))
            functions = [each for each in changed if each.metric in comparable]
        metrics = [
            _change(
                metric, baseline if metric in comparable else None, head, budgets, release, functions, past
            )
            for metric in TRACKED_METRICS
            if head.value(metric) is not None
        ]
        (leak, leaking), weakened = new_leaks(base, head, past.leaks, costs), why_weakened(base, head)
        verdict = "leak" if leak else "weakened" if weakened else gravest(each.verdict for each in metrics)
        if not (leak or weakened) and (unchecked := why_unchecked(base, head)):
            verdict, reason = gravest([verdict, "no_baseline"]), reason or unchecked
        before = base.result if base else None
        losses = {name: loss for name, each in ANALYSES.items() if (loss := each.loss(before, head.result))}
        if base and base.known_answers and base.known_answers != head.known_answers:
            losses[base.known_answers] = f"it no longer gives the {base.known_answers}"
        if lost := why_lost(base.proof if base else None, head.proof, head.result):
            losses[VERIFY.name] = lost
        elif unknown := why_unknown(head.proof, head.result):
            verdict = gravest([verdict, "unknown"])
        verdict = gravest([verdict, "lost_verdict"]) if losses else verdict
    return CaseComparison(
        case=either.case,
        environment=either.environment,
        key=either.series_key,
        verdict=verdict,
        reason=reason,
        leak=leak,
        leaking=leaking,
        weakened=weakened,
        lost_verdicts=losses,
        unknown=unknown,
        base_status=base.result.status if base else None,
        head_status=head.result.status if head else None,
        base_run_id=baseline.run_id if baseline else None,
        head_run_id=head.run_id if head else None,
        metrics=metrics,
        functions=functions,
    )


def _change(
    metric: TrackedMetric,
    base: Measured | None,
    head: Measured,
    budgets: Sequence[Budget],
    release: Measured | None,
    functions: Sequence[FunctionChange],
    past: Past,
) -> Change:
    now, new = head.value(metric), head.steady_value(metric)
    old = base.steady_value(metric) if base else None
    assert now is not None
    before, pinned = (run.value(metric) if run else None for run in (base, release))
    delta, p_value, why_unjudged = None if old is None or new is None else new - old, None, None
    if base and metric == "cycles" and head.environment.provenance == "measured":
        samples = [run.result.cycle_samples or [] for run in (base, head)]
        if min(map(len, samples)) < rank_test.MIN_SAMPLES:
            delta, why_unjudged = None, f"a board needs {rank_test.MIN_SAMPLES} samples on each side"
        elif (p_value := rank_test.p_value(*samples)) >= rank_test.SIGNIFICANCE:
            delta = 0
    elif base and METRICS[metric].like == "cycles" and head.environment.provenance == "measured":
        delta, why_unjudged = None, "a board does not repeat this operation, so noise could pass for a change"
    rule = rule_for(budgets, head.result, metric)
    verdict, reason = _judge(metric, rule, now, delta, pinned)
    function = responsible(functions, metric, delta or 0, {})
    own = delta if delta is None else _own_part(metric, delta, past)
    if own is not None and delta is not None and own != delta:
        undoes = f"undoes {', '.join(sha[:10] for sha in past.undone)}"
        own_verdict, why = _judge(metric, rule, now, own, pinned)
        if own_verdict in FINDING_KINDS:
            verdict, reason = own_verdict, f"{why}; {own:+,} is its own, and {delta - own:+,} {undoes}"
            function = responsible(functions, metric, own, past.given_back) or function
        elif verdict in FINDING_KINDS:
            verdict, reason = "within_budget" if delta > 0 else "improved", undoes
    return Change(
        metric=metric,
        base=before,
        head=now,
        verdict=verdict,
        reason=reason or why_unjudged,
        function=function,
        limit=rule.limit,
        pinned=pinned,
        p_value=p_value,
        inherited=verdict == "over_limit" and own is not None and own <= 0,
        own_change=None if own == delta else own,
    )


def _own_part(metric: TrackedMetric, delta: int, past: Past) -> int:
    """Without what only undoes findings, which may have hidden a change in the other direction."""
    given_back = sum(part for (of, _), part in past.given_back.items() if of == metric)
    rest, besides = delta - given_back, past.besides.get(metric, 0)
    if given_back * rest >= 0:
        return rest
    # Frames do not add up, and a function that was not edited has only moved or waits longer.
    hidden = min(rest, besides, key=abs) if rest * besides > 0 and metric != "stack_bytes" else 0
    return max(hidden, delta, key=abs) if rest * delta > 0 else hidden


def _judge(
    metric: TrackedMetric, rule: Rule, now: int, delta: int | None, pinned: int | None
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
