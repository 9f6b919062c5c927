"""Measures commits, each distinct sweep once, and compares two of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache, partial
from typing import Protocol

from maskbench_core.config import Config
from maskbench_core.errors import BadInputError
from maskbench_core.model import Record
from maskbench_core.results import Result
from maskbench_core.sweep import Sweep
from maskbench_core.tracking.attribution import Costs, costs_by_function
from maskbench_core.tracking.git import Commit
from maskbench_core.tracking.measurements import Measured, Side, measured_runs
from maskbench_core.tracking.snapshots import ConfigPlace, Snapshots
from maskbench_core.tracking.trees import Source
from maskbench_core.tracking.verdicts import CaseComparison, Verdict, compare_runs, gravest

WORKING_TREE = Commit("", subject="working tree")


class Runner(Protocol):
    """A queue that runs sweeps, here or on a server."""

    def run(self, config: Config, sweep: Sweep) -> tuple[int, Sequence[tuple[Result, int]]]:
        """The job's id, and each result with its run's id, in the order of the sweep."""
        ...

    def artifact(self, run_id: int, name: str) -> bytes | None: ...


class CommitSummary(Record):
    #: Null for the working tree.
    sha: str | None
    parents: list[str]
    subject: str
    author: str
    committed_at: datetime | None

    @classmethod
    def of(cls, commit: Commit) -> "CommitSummary":
        return cls(
            sha=commit.sha or None,
            parents=list(commit.parents),
            subject=commit.subject,
            author=commit.author,
            committed_at=datetime.fromtimestamp(commit.committed_at, UTC) if commit.sha else None,
        )


class CommitComparison(Record):
    base: CommitSummary
    head: CommitSummary
    verdict: Verdict
    cases: list[CaseComparison]
    notes: list[str]


def compare_sides(
    base: Side, head: Side, pinned: Sequence[Measured], costs: Callable[[int], Costs]
) -> CommitComparison:
    """Under the head's budgets, so that a pull request can raise one where its reviewers see it."""
    cases = compare_runs(base.runs, head.runs, head.budgets, pinned, costs)
    notes = [*base.notes, *head.notes]
    notes += [
        f"the {name} could not be measured: {side.error}"
        for name, side in (("base", base), ("head", head))
        if side.error
    ]
    if base.runs and head.runs and list(base.budgets) != list(head.budgets):
        notes.append("the budgets differ between the two; the head's apply")
    if head.pinned and (
        lacking := sum(bool(case.metrics) and case.metrics[0].pinned is None for case in cases)
    ):
        notes.append(f"drift is not checked for {lacking} cases, which have no baseline at {head.pinned}")
    return CommitComparison(
        base=CommitSummary.of(base.commit),
        head=CommitSummary.of(head.commit),
        verdict=gravest(case.verdict for case in cases),
        cases=cases,
        notes=notes,
    )


def check_commit(source: Source, place: ConfigPlace, commit: Commit) -> None:
    """Raises what is wrong with the commit's config, and runs nothing."""
    snapshot = Snapshots(source, place, commit.sha or None).at(commit.sha or None)
    if all(spec.unsupported for spec in snapshot.sweep.runs):
        reason = snapshot.sweep.runs[0].unsupported
        raise BadInputError(f"every run is unsupported: {reason}", source=place.label)
    if snapshot.config.pinned:
        source.repository.resolve(snapshot.config.pinned, "pinned")


@dataclass(frozen=True)
class _Job:
    id: int
    runs: list[Measured]


class Measurer:
    """Measures both sides afresh, so that an upgrade of maskbench never passes for a commit's doing."""

    def __init__(self, source: Source, place: ConfigPlace, newest: Commit, runner: Runner, name: str) -> None:
        self.repository = source.repository
        self.costs = lru_cache(64)(partial(costs_by_function, runner.artifact))
        self._snapshots = Snapshots(source, place, newest.sha or None)
        self._label = place.label
        self._runner = runner
        self._name = name
        self._jobs: dict[str, _Job] = {}
        self._releases: dict[str, Side] = {}

    def measure(self, commit: Commit) -> Side:
        try:
            snapshot = self._snapshots.at(commit.sha or None)
        except BadInputError as error:
            return Side(commit, error=error)
        if snapshot.digest not in self._jobs:
            name = f"{self._name[:150]} at {commit.sha[:10] or 'the working tree'}"
            config, sweep = (
                snapshot.config.model_copy(update={"name": name}),
                replace(snapshot.sweep, name=name),
            )
            job_id, results = self._runner.run(config, sweep)
            runs = [(spec, *result) for spec, result in zip(sweep.runs, results, strict=True)]
            self._jobs[snapshot.digest] = _Job(job_id, measured_runs(runs))
        job = self._jobs[snapshot.digest]
        notes = []
        if commit.sha in self._snapshots.borrowers:
            notes.append(f"{commit.sha[:10]} has no {self._label}, so the newest one was used")
        return Side(commit, job.runs, snapshot.config.budget, snapshot.config.pinned, job.id, notes=notes)

    def release(self, side: Side) -> Side | None:
        """The release that the side's config pins, if the repository has it."""
        if side.pinned and side.pinned not in self._releases:
            try:
                self._releases[side.pinned] = self.measure(self.repository.commit(side.pinned))
            except BadInputError as error:
                self._releases[side.pinned] = Side(Commit(""), error=error)
        return self._releases.get(side.pinned or "")

    def compare(self, base: Commit, head: Commit, rules_of: Side | None = None) -> CommitComparison:
        before, after = self.measure(base), self.measure(head)
        if rules_of:
            after = replace(after, budgets=rules_of.budgets, pinned=rules_of.pinned)
        release = self.release(after)
        return compare_sides(before, after, release.runs if release else (), self.costs)
