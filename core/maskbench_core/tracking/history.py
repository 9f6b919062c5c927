"""Judges each commit of a first-parent history, or bisects it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from maskbench_core.model import Record
from maskbench_core.tracking.budgets import Metric
from maskbench_core.tracking.comparison import CommitComparison, CommitSummary, Measurer
from maskbench_core.tracking.git import Commit
from maskbench_core.tracking.measurements import Case, Environment, Measured, Side
from maskbench_core.tracking.verdicts import (
    FINDING_KINDS,
    CaseComparison,
    FindingKind,
    Verdict,
    compare_runs,
    gravest,
    pair,
)


class Raised(Record):
    """A finding as a commit raises it. `metric` is null where a case fails, is missing or leaks."""

    kind: FindingKind
    case: Case
    environment: Environment
    key: str
    metric: Metric | None = None
    before: int | None = None
    after: int | None = None
    limit: int | None = None
    function: str | None = None
    #: Of a leak: each new `function/model`.
    leaking: list[str] = []
    #: The budget that was broken, or the error.
    reason: str
    #: The commit that it was compared with: the last at which the case worked.
    base: str | None


class CommitReport(Record):
    commit: CommitSummary
    verdict: Verdict
    #: Why there is no baseline.
    reason: str | None
    findings: list[Raised]
    #: No commit before it was measured, so it can only be a baseline.
    is_opening: bool


@dataclass(frozen=True)
class Step:
    side: Side
    #: The commit before it and the pinned release, as they were measured along with it.
    parent: Side | None
    release: Side | None
    report: CommitReport


def _raised(case: CaseComparison, base: str | None, over_limit: set[tuple[str, str]]) -> Iterator[Raised]:
    shared = {"case": case.case, "environment": case.environment, "key": case.key, "base": base}
    if case.verdict in ("failing", "missing"):
        yield Raised.model_validate(shared | {"kind": case.verdict, "reason": case.reason})
    if case.leak:
        yield Raised.model_validate(shared | {"kind": "leak", "reason": case.leak, "leaking": case.leaking})
    for change in case.metrics:
        is_known = change.inherited and (case.key, change.metric) in over_limit
        if change.verdict in FINDING_KINDS and not is_known:
            numbers = {"before": change.base, "after": change.head, "kind": change.verdict}
            yield Raised.model_validate(
                shared | numbers | change.model_dump(include={"metric", "function", "reason", "limit"})
            )


@dataclass(frozen=True)
class _Baseline:
    """A case's last working run, or its failed one if it never worked."""

    run: Measured
    sha: str
    #: `ok`, `failing` or `unconfigured`, at the commit before the one being judged.
    state: str = "ok"


class _Walk:
    def __init__(self, measurer: Measurer) -> None:
        self._measurer = measurer
        self._baselines: dict[str, _Baseline] = {}
        self._over_limit: set[tuple[str, str]] = set()
        self._parent: Side | None = None

    def step(self, commit: Commit) -> Step:
        side = self._measurer.measure(commit)
        release = self._measurer.release(side)
        base = [each.run for each in self._baselines.values()]
        cases = compare_runs(
            base, side.runs, side.budgets, release.runs if release else (), self._measurer.costs
        )
        findings: list[Raised] = []
        verdicts: list[Verdict] = []
        baselines = {}
        for (old, new), case in zip(pair(base, side.runs), cases, strict=True):
            known = self._baselines[old.series_key] if old else None
            if new and new.is_ok:
                baselines[new.series_key] = _Baseline(new, commit.sha)
            elif (new or side.error) and (kept := known or (new and _Baseline(new, commit.sha))):
                # The baseline outlives a broken commit, so that no regression can hide behind one.
                state = "failing" if new else "unconfigured"
                baselines[kept.run.series_key] = _Baseline(kept.run, kept.sha, state)
                if known and known.state == state:
                    verdicts.append(case.verdict)
                    continue
            if side.error:
                case = case.model_copy(update={"reason": str(side.error)})
            findings += _raised(case, known.sha if known else None, self._over_limit)
            verdicts.append(case.verdict)
        self._baselines = baselines
        self._over_limit = {
            (case.key, change.metric)
            for case in cases
            for change in case.metrics
            if change.verdict == "over_limit"
        }
        verdict = gravest(verdicts)
        reasons = (case.reason for case in cases if case.verdict == verdict)
        reason = str(side.error) if side.error else next(reasons, None)
        if verdict == "no_baseline" and self._parent is None and not side.error:
            reason = "nothing comes before it"
        report = CommitReport(
            commit=CommitSummary.of(commit),
            verdict=verdict,
            reason=reason,
            findings=findings,
            is_opening=not base,
        )
        step = Step(side, self._parent, release, report)
        self._parent = side
        return step


def walk(measurer: Measurer, lead_in: Sequence[Commit], commits: Sequence[Commit]) -> Iterator[Step]:
    """`lead_in` has the baselines: any commit at which a broken case last worked, then the first's parent."""
    history = _Walk(measurer)
    for commit in lead_in:
        history.step(commit)
    return (history.step(commit) for commit in commits)


class Bisection(Record):
    #: Null if the last commit has no finding against the first.
    first_bad: CommitSummary | None
    #: Commits just before it that could not be judged, so that any of them may be the cause.
    suspects: list[CommitSummary]
    #: How many commits were looked at, of how many.
    steps: int
    commits: int
    #: The good end against the first bad commit, or against the last.
    comparison: CommitComparison


def _faults(comparison: CommitComparison) -> set[tuple[str, str | None]]:
    return {(case.key, "leak") for case in comparison.cases if case.leak} | {
        (case.key, metric)
        for case in comparison.cases
        for metric in (
            [None]
            if case.verdict in ("failing", "missing") and case.base_status == "ok"
            else [
                change.metric
                for change in case.metrics
                if change.verdict in FINDING_KINDS and not change.inherited
            ]
        )
    }


def bisect(measurer: Measurer, good: Commit, commits: Sequence[Commit]) -> Bisection:
    """Looks for the findings that the last commit has against `good`, under the last commit's budgets."""
    last = measurer.measure(commits[-1])
    comparison = measurer.compare(good, commits[-1], last)
    sought = _faults(comparison)
    if not sought:
        return Bisection(first_bad=None, suspects=[], steps=1, commits=len(commits), comparison=comparison)
    low, high, steps = -1, len(commits) - 1, 1
    skipped: set[int] = set()
    while untried := [index for index in range(low + 1, high) if index not in skipped]:
        middle = untried[len(untried) // 2]
        found = measurer.compare(good, commits[middle], last)
        steps += 1
        judged = {
            case.key for case in found.cases if case.verdict not in ("failing", "missing", "no_baseline")
        }
        if _faults(found) & sought:
            high, comparison = middle, found
        elif all(key in judged for key, _ in sought):
            low = middle
        else:
            skipped.add(middle)
    return Bisection(
        first_bad=comparison.head,
        suspects=[CommitSummary.of(commit) for commit in commits[low + 1 : high]],
        steps=steps,
        commits=len(commits),
        comparison=comparison,
    )
