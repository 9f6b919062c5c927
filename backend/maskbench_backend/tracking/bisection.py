"""Finds the first bad commit of a history by halving it."""

from collections.abc import Sequence

from maskbench_backend.tracking.measurer import Measurer
from maskbench_core.model import Record
from maskbench_core.records.metrics import TRACKED_METRICS
from maskbench_core.verdicts.commits import Commit
from maskbench_core.verdicts.comparison import CommitComparison, CommitSummary
from maskbench_core.verdicts.raised import Raised, raised_by
from maskbench_core.verdicts.rules import CaseComparison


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


def _faults(comparison: CommitComparison) -> list[tuple[CaseComparison, Raised]]:
    return [
        (case, finding)
        for case in comparison.cases
        if case.metrics or case.base_status == "ok"
        for finding in raised_by(case, None, set(TRACKED_METRICS))
    ]


def _is_same_fault(sought: Raised, case: CaseComparison, found: Raised) -> bool:
    """In the same function too, or a fault that was undone later would be taken for the one that is left."""
    if (sought.key, sought.metric) != (found.key, found.metric):
        return False
    if sought.metric is None:
        is_broken = {sought.kind, found.kind} <= {"failing", "missing"}
        is_alike = not sought.leaking or not set(sought.leaking).isdisjoint(found.leaking)
        return is_broken or (sought.kind == found.kind and sought.analysis == found.analysis and is_alike)
    return not (sought.function and sought.change) or any(
        (each.metric, each.function) == (sought.metric, sought.function) and each.delta * sought.change > 0
        for each in case.functions
    )


def bisect(measurer: Measurer, good: Commit, commits: Sequence[Commit]) -> Bisection:
    """Looks for the findings that the last commit has against `good`, under the last commit's budgets."""
    last = measurer.measure(commits[-1])
    comparison = measurer.compare(good, commits[-1], last)
    sought = [finding for _, finding in _faults(comparison)]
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
        if any(_is_same_fault(each, *fault) for each in sought for fault in _faults(found)):
            high, comparison = middle, found
        elif all(each.key in judged for each in sought):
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
