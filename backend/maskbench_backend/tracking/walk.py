"""Judges each commit of a first-parent history."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from maskbench_backend.tracking.measurer import Measurer
from maskbench_core.model import Record
from maskbench_core.records.metrics import TRACKED_METRICS, TrackedMetric
from maskbench_core.sweeps.budgets import Budget, rule_for
from maskbench_core.verdicts.commits import Commit
from maskbench_core.verdicts.comparison import CommitComparison, CommitSummary, comparison_of
from maskbench_core.verdicts.ledger import Account, Ledger
from maskbench_core.verdicts.measurements import Measured, Side
from maskbench_core.verdicts.pairing import Pair, pair
from maskbench_core.verdicts.raised import Raised, raised_by
from maskbench_core.verdicts.readings import Observation, Observer
from maskbench_core.verdicts.rules import FINDING_KINDS, CaseComparison, Verdict


class CommitReport(Record):
    commit: CommitSummary
    verdict: Verdict
    #: Why there is no baseline, or which commits with findings it undoes.
    reason: str | None
    findings: list[Raised]
    #: Each budget that it loosens, with the old and the new value.
    loosened: list[str] = []
    #: No commit before it was measured, so it can only be a baseline.
    is_opening: bool


@dataclass(frozen=True)
class Step:
    side: Side
    #: The commit before it and the pinned release, as they were measured along with it.
    parent: Side | None
    release: Side | None
    report: CommitReport
    #: What the report rests on. It has a case for each observation.
    comparison: CommitComparison
    observations: list[Observation]


@dataclass(frozen=True)
class _Baseline:
    """A case's last working run, or its failed one if it never worked."""

    run: Measured
    sha: str
    budgets: Sequence[Budget]
    #: `ok`, `failing`, `unconfigured` or `dropped`, at the commit before the one being judged.
    state: str = "ok"

    def over_limit(self) -> set[TrackedMetric]:
        limits = {metric: rule_for(self.budgets, self.run.result, metric).limit for metric in TRACKED_METRICS}
        return {
            metric
            for metric, limit in limits.items()
            if limit is not None and (self.run.value(metric) or 0) > limit
        }


class _Walk:
    def __init__(self, measurer: Measurer, ledger: Ledger) -> None:
        self._measurer = measurer
        self._ledger = ledger
        self._observer = Observer(measurer.costs)
        self._baselines: dict[str, _Baseline] = {}
        self._parent: Side | None = None
        #: The last commit whose config gave runs.
        self._configured: Side | None = None

    def _pairs(self, side: Side) -> tuple[list[Pair], list[_Baseline | None]]:
        pairs = pair([each.run for each in self._baselines.values()], side.runs)
        return pairs, [self._baselines[old.series_key] if old else None for old, _ in pairs]

    def lead_in(self, commit: Commit) -> None:
        self._advance(self._measurer.measure(commit))

    def _advance(self, side: Side) -> None:
        baselines = {}
        for (_, new), known in zip(*self._pairs(side), strict=True):
            own = new and _Baseline(new, side.commit.sha, side.budgets)
            if own and own.run.is_ok:
                baselines[own.run.series_key] = own
            elif (state := _broken_state(side, new)) and (kept := known or own):
                # The baseline outlives a broken commit, so that no regression can hide behind one.
                baselines[kept.run.series_key] = replace(kept, state=state)
        self._baselines, self._parent = baselines, side
        self._configured = self._configured if side.error else side

    def _before_it_went(self, run: Measured, account: Account) -> _Baseline | None:
        """So that nothing hides behind dropping a case and bringing it back."""
        if not (sha := account.dropped_after) or not self._measurer.repository.find(sha):
            return None
        side = self._measurer.measure(self._measurer.repository.commit(sha))
        old = pair(side.runs, [run])[0][0]
        return _Baseline(old, sha, side.budgets, "dropped") if old and old.is_ok else None

    def step(self, commit: Commit) -> Step:
        side, parent, is_opening = self._measurer.measure(commit), self._parent, not self._baselines
        pairs, baselines = self._pairs(side)
        accounts = self._ledger.accounts(commit, self._observer.observe(pairs, _stand_ins(baselines)))
        for index, (old, new) in enumerate(pairs):
            if new and new.is_ok and not old and (returning := self._before_it_went(new, accounts[index])):
                pairs[index], baselines[index] = (returning.run, new), returning
        stand_ins, in_force = _stand_ins(baselines), [account.tests_in_force for account in accounts]
        pairs = self._measurer.retested(self._measurer.redrawn(pairs), in_force)
        observations = self._observer.observe(pairs, stand_ins)
        pasts = [account.past(commit, seen) for account, seen in zip(accounts, observations, strict=True)]
        cases: list[CaseComparison] = []
        findings: list[Raised] = []
        for index, judged in enumerate(self._measurer.judge(pairs, side, pasts)):
            known, account = baselines[index], accounts[index]
            reason = str(side.error) if side.error else judged.reason
            older = known.sha if known and stand_ins[index] else None
            cases.append(case := judged.model_copy(update={"reason": reason, "baseline_commit": older}))
            raised: list[Raised] = []
            if case.verdict in FINDING_KINDS and not (
                known and known.state == _broken_state(side, pairs[index][1])
            ):
                over_limit = account.over_limit | (known.over_limit() if known else set())
                raised += raised_by(case, known.sha if known else None, over_limit)
            self._ledger.record(commit, account, observations[index], raised)
            findings += raised
        base = replace(parent or Side(Commit("")), error=None)
        comparison = comparison_of(base, side, cases, rules_before=self._configured)
        report = CommitReport(
            commit=comparison.head,
            verdict=comparison.verdict,
            reason=_reason(comparison, side, parent, [sha for past in pasts for sha in past.undone]),
            findings=findings,
            loosened=comparison.loosened,
            is_opening=is_opening,
        )
        self._advance(side)
        return Step(side, parent, self._measurer.release(side), report, comparison, observations)


def _stand_ins(baselines: Sequence[_Baseline | None]) -> list[bool]:
    return [bool(each and each.state != "ok" and each.run.is_ok) for each in baselines]


def _broken_state(side: Side, run: Measured | None) -> str | None:
    return "unconfigured" if side.error else "failing" if run and not run.is_ok else None


def _reason(comparison: CommitComparison, side: Side, parent: Side | None, undone: list[str]) -> str | None:
    if side.error:
        return str(side.error)
    if comparison.verdict == "no_baseline" and parent is None:
        return "nothing comes before it"
    reason = next(
        (
            case.unknown if case.verdict == "unknown" else case.reason
            for case in comparison.cases
            if case.verdict == comparison.verdict
        ),
        None,
    )
    return reason or (f"undoes {', '.join(dict.fromkeys(sha[:10] for sha in undone))}" if undone else None)


def walk(
    measurer: Measurer, lead_in: Sequence[Commit], commits: Sequence[Commit], ledger: Ledger | None = None
) -> Iterator[Step]:
    """`lead_in` has the baselines: any commit at which a broken case last worked, then the first's parent.

    `ledger` has the commits that were judged before these, and goes on with them.
    """
    history = _Walk(measurer, ledger or Ledger())
    for commit in lead_in:
        history.lead_in(commit)
    return (history.step(commit) for commit in commits)
