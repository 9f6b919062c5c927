"""Measures commits, each distinct sweep once, and compares two of them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from maskbench_backend.errors import MissingToolError
from maskbench_backend.repositories.snapshots import ConfigPlace, Snapshot, Snapshots
from maskbench_backend.repositories.trees import Source
from maskbench_backend.runner import Runner
from maskbench_core.errors import BadInputError, CannotRunError
from maskbench_core.reading.attachments import SOURCE_SUFFIXES
from maskbench_core.records.specs import RunSpec
from maskbench_core.verdicts.attribution import costs_by_function
from maskbench_core.verdicts.budget_checks import idle_budget
from maskbench_core.verdicts.commits import Commit
from maskbench_core.verdicts.comparison import CommitComparison, comparison_of
from maskbench_core.verdicts.leakage_tests import Tested
from maskbench_core.verdicts.measurements import Measured, Run, Side, as_one, measured_runs
from maskbench_core.verdicts.pairing import Pair, draws_alike, pair
from maskbench_core.verdicts.rules import CaseComparison, Past, compare_pairs


class UnmeasuredError(CannotRunError):
    """A run of this commit ended for a reason that is not the commit's."""

    def __init__(self, sha: str, name: str, cause: CannotRunError) -> None:
        super().__init__(f"{name} could not be measured: {cause}")
        self.sha = sha


def check_commit(source: Source, place: ConfigPlace, commit: Commit) -> None:
    """Raises what is wrong with the commit's config, and runs nothing."""
    snapshot = Snapshots(source, place, commit.sha or None).at(commit.sha or None)
    if all(spec.unsupported for spec in snapshot.sweep.runs):
        reason = snapshot.sweep.runs[0].unsupported
        raise BadInputError(f"every run is unsupported: {reason}", source=place.label)
    if error := idle_budget(snapshot.config.budget, snapshot.sweep.runs, place.label):
        raise error
    if snapshot.config.pinned:
        source.repository.resolve(snapshot.config.pinned, "pinned")


def _may_lack(build_error: str, name: str) -> bool:
    """Whether the error may be for want of this file."""
    if name.endswith(SOURCE_SUFFIXES) and re.search("undefined|define no global", build_error):
        return True
    return bool(re.search(rf"(?<![\w.-]){re.escape(posixpath.basename(name))}(?![\w.])", build_error))


def _left_out(names: Sequence[str]) -> str:
    more = f" (and {len(names) - 1} more)" if len(names) > 1 else ""
    return f"{names[0]}{more} is ignored by git, so it is in neither side"


def _sparing_the_commit(case: CaseComparison) -> CaseComparison:
    """What has never worked with a config from outside is not broken by a commit."""
    if case.verdict not in ("failing", "missing") or case.base_status == "ok":
        return case
    reason = f"it did not work before this commit either, so check the wrapper: {case.reason}"
    return case.model_copy(update={"verdict": "no_baseline", "reason": reason})


def _drawing_as(spec: RunSpec, other: RunSpec) -> RunSpec:
    """Without its proof, which holds for every seed, and which the other's generator may not allow."""
    return spec.model_copy(update={"seed": other.seed, "rng": other.rng, "verify": None})


@dataclass(frozen=True)
class _Job:
    id: int
    runs: list[Run]
    measured: list[Measured]


class Measurer:
    """Measures both sides afresh, so that an upgrade of maskbench never passes for a commit's doing."""

    def __init__(self, source: Source, place: ConfigPlace, newest: Commit, runner: Runner, name: str) -> None:
        self.repository = source.repository
        self.costs = lru_cache(64)(partial(costs_by_function, runner.artifact))
        self._snapshots = Snapshots(source, place, newest.sha or None)
        self._newest = newest
        self._label = place.label
        self._wrapper = self._snapshots.wrapper_digest(newest.sha or None)
        self._runner = runner
        self._name = name
        self._jobs: dict[str, _Job] = {}
        self._releases: dict[str, Side] = {}
        #: By a run's id, a commit that has its files.
        self._origins: dict[int, Commit] = {}
        #: Runs under other conditions than their configs', by their specs' digests.
        self._variations: dict[str, Measured] = {}

    def _job(self, commit: Commit, snapshot: Snapshot, purpose: str = "") -> _Job:
        if snapshot.digest not in self._jobs:
            name = f"{self._name[:120]} at {commit.sha[:10] or 'the working tree'}{purpose}"
            config, sweep = (
                snapshot.config.model_copy(update={"name": name}),
                replace(snapshot.sweep, name=name),
            )
            try:
                report = self._runner.run(config, sweep)
            except MissingToolError as error:
                raise UnmeasuredError(commit.sha, name, error) from None
            self._runner.check_interruption()
            runs: list[Run] = [
                (spec, result, result.run_id) for spec, result in zip(sweep.runs, report.results, strict=True)
            ]
            try:
                self._jobs[snapshot.digest] = _Job(report.job_id, runs, measured_runs(runs))
            except CannotRunError as error:
                raise UnmeasuredError(commit.sha, name, error) from None
            self._origins |= {result.run_id: commit for result in report.results}
        return self._jobs[snapshot.digest]

    def measure(self, commit: Commit) -> Side:
        try:
            snapshot = self._snapshots.at(commit.sha or None)
        except BadInputError as fault:
            return Side(commit, error=fault)
        job, config = self._job(commit, snapshot), snapshot.config
        is_newest = commit.sha == self._newest.sha
        unbuilt = [run.result.error or "" for run in job.measured if run.result.status == "build_failed"]
        ignored = self._snapshots.ignored(snapshot) if unbuilt or is_newest else []
        if needed := [name for name in ignored if any(_may_lack(error, name) for error in unbuilt)]:
            error = BadInputError(
                f"{_left_out(needed)}, and the build needs it; commit it", source=self._label
            )
            if is_newest:
                raise error
            return Side(commit, error=error)
        notes = list(snapshot.notes)
        if commit.sha in self._snapshots.borrowers:
            notes.append(f"{commit.sha[:10]} has no {self._label}, so the newest one was used")
        if ignored:
            notes.append(_left_out(ignored))
        return Side(
            commit, job.measured, config.budget, config.pinned, job.id, notes=notes, wrapper=self._wrapper
        )

    def _varied(self, wanted: Sequence[tuple[Measured, RunSpec]], purpose: str) -> Iterator[Measured]:
        """Each run's code, measured as the spec beside it says."""
        by_commit: dict[Commit, dict[str, RunSpec]] = defaultdict(dict)
        for run, spec in wanted:
            if spec.digest() not in self._variations:
                by_commit[self._origins[run.run_id]][spec.digest()] = spec
        for commit, specs in by_commit.items():
            snapshot, alone = self._snapshots.at(commit.sha or None).varied(list(specs.values()))
            runs = self._job(commit, snapshot, purpose).runs
            self._variations |= {
                digest: as_one(runs[index]) for digest, index in zip(specs, alone, strict=True)
            }
        return (self._variations[spec.digest()] for _, spec in wanted)

    def redrawn(self, pairs: Sequence[Pair]) -> list[Pair]:
        """With each base measured again where its head gets other random words."""
        wanted = {
            index: (old, _drawing_as(old.spec, new.spec))
            for index, (old, new) in enumerate(pairs)
            if old and new and old.is_ok and new.is_ok and not draws_alike(old, new)
        }
        again = dict(
            zip(wanted, self._varied(list(wanted.values()), ", with the new seed or generator"), strict=True)
        )
        return [
            (
                replace(old, redrawn=again[index]) if old and index in again and again[index].is_ok else old,
                new,
            )
            for index, (old, new) in enumerate(pairs)
        ]

    def retested(self, pairs: Sequence[Pair], in_force: Sequence[Sequence[Tested]] = ()) -> list[Pair]:
        """With each head also under its base's leakage test, and under those `in_force` for it."""
        owners, wanted = [], []
        for index, (old, new) in enumerate(pairs):
            if new and new.is_ok and old and old.spec.target == new.spec.target:
                done = [new.tested] if new.tested else []
                for tested in (old.tested, *(in_force[index] if in_force else ())):
                    if tested and tested.leaking is not None and not any(map(tested.is_same_test, done)):
                        done.append(tested)
                        owners.append(index)
                        wanted.append((new, tested.applied_to(new.spec)))
        retests = defaultdict(list)
        for index, run in zip(owners, self._varied(wanted, ", under the earlier test"), strict=True):
            retests[index].append(run)
        return [
            (old, replace(new, retests=tuple(retests[index])) if new and index in retests else new)
            for index, (old, new) in enumerate(pairs)
        ]

    def release(self, side: Side) -> Side | None:
        """The release that the side's config pins, if the repository has it."""
        if side.pinned and side.pinned not in self._releases:
            try:
                self._releases[side.pinned] = self.measure(self.repository.commit(side.pinned))
            except BadInputError as error:
                self._releases[side.pinned] = Side(Commit(""), error=error)
        return self._releases.get(side.pinned or "")

    def judge(self, pairs: Sequence[Pair], head: Side, pasts: Sequence[Past] = ()) -> list[CaseComparison]:
        release = self.release(head)
        pinned = self.redrawn(pair(release.runs, head.runs)) if release else []
        cases = compare_pairs(pairs, head.budgets, pinned, self.costs, pasts)
        return list(map(_sparing_the_commit, cases)) if self._wrapper else cases

    def compare(self, base: Commit, head: Commit, rules_of: Side | None = None) -> CommitComparison:
        before, after = self.measure(base), self.measure(head)
        if rules_of:
            after = replace(after, budgets=rules_of.budgets, pinned=rules_of.pinned)
        pairs = self.retested(self.redrawn(pair(before.runs, after.runs)))
        return comparison_of(before, after, self.judge(pairs, after))
