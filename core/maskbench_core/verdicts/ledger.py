"""The life of findings: which later commit fixes each, and which changes only undo one.

A walk asks it what the past means for the next commit. The store replays it to know each finding's state.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from maskbench_core.analyses.proof.analysis import VERIFY
from maskbench_core.records.metrics import RANDOMNESS_METRICS, TrackedMetric
from maskbench_core.verdicts.attribution import renamed_functions
from maskbench_core.verdicts.commits import Commit
from maskbench_core.verdicts.debts import Debts, Edit, Undoing, part_of
from maskbench_core.verdicts.leakage_tests import Leaking, Tested
from maskbench_core.verdicts.proofs import Attempt, at_stake
from maskbench_core.verdicts.raised import Raised
from maskbench_core.verdicts.readings import Move, Observation, Part, Reading
from maskbench_core.verdicts.rules import Past

_STILL = Move({}, {}, {}, set(), set(), set())


@dataclass(eq=False)
class Entry:
    sha: str
    finding: Raised
    is_accepted: bool
    edit: Edit | None = None
    #: The leakage test that a `weakened` finding lost, or that gave no verdict.
    test: Tested | None = None
    #: Those that a `leak` finding brought.
    leaks: set[Leaking] = field(default_factory=set)
    #: The proof that a `lost_verdict` finding lost, or that was refuted.
    proof: Attempt | None = None
    fixed_by: str | None = None

    def is_proved_by(self, reading: Reading | None) -> bool:
        return bool(self.proof and reading and reading.proof and reading.proof.makes_good(self.proof))


@dataclass
class _Leak:
    #: Those that have shown it.
    tests: list[Tested]
    #: The last image that had it.
    image: str | None


class Account:
    """One case, through all of its series."""

    def __init__(self, first: Reading) -> None:
        #: The newest reading at which it worked, if there is one.
        self.last = first
        self._unfixed: list[Entry] = []
        self._debts = Debts()
        #: Whether or not a finding names them.
        self._leaks: dict[Leaking, _Leak] = {}
        self.is_new = True

    @property
    def tests_in_force(self) -> list[Tested]:
        """Until a weaker test is accepted, each commit must pass the one that it replaced."""
        lost = (each for each in self._unfixed if each.finding.kind == "weakened" and not each.is_accepted)
        return [each.test for each in lost if each.test]

    @property
    def dropped_after(self) -> str | None:
        """The last commit that had the case, if a later one has dropped it."""
        return next((each.finding.base for each in self._unfixed if each.finding.kind == "missing"), None)

    @property
    def over_limit(self) -> set[TrackedMetric]:
        return {part_of(each.finding)[0] for each in self._unfixed if each.finding.kind == "over_limit"}

    def catch_up(self, parent: Commit, before: Reading) -> None:
        """The commits up to `parent` were not judged, so it answers for what they changed."""
        last = self.last
        is_alike = last.works and (last.key, last.fingerprint) == (before.key, before.fingerprint)
        self.record(parent, Observation(last if is_alike else None, before), [], is_judged=False)

    def past(self, commit: Commit, observation: Observation) -> Past:
        undoing = self._undoing(commit, observation, move := _move(observation))
        given_back: Counter[Part] = Counter()
        undone = []
        for edit, parts in undoing.taken.items():
            if entries := [each for each in self._unfixed if each.edit is edit]:
                # A mask that somebody accepted is wanted, and only an exact revert shows which mask went.
                may_drop = edit in undoing.reverted and not any(each.is_accepted for each in entries)
                kept = {
                    part: delta
                    for part, delta in parts.items()
                    if may_drop or delta > 0 or part[0] not in RANDOMNESS_METRICS
                }
                given_back.update(kept)
                undone.append(edit.commit.sha)
        besides: Counter[TrackedMetric] = Counter()
        for (metric, function), delta in undoing.rest.items():
            besides[metric] += delta if function in move.edits else 0
        return Past(undone, given_back, self._leaks.keys(), besides)

    def record(
        self, commit: Commit, observation: Observation, entries: Sequence[Entry], is_judged: bool = True
    ) -> None:
        before, after = observation
        self.is_new = False
        if after and after.works:
            findings = [each.finding for each in entries]
            if before and self._leaks and before is not after:
                self._rename(renamed_functions(before.functions, after.functions))
            fresh = after.leaks - self._leaks.keys()
            edit = self._enter(commit, observation, findings, is_judged)
            is_weakened = any(each.kind == "weakened" for each in findings)
            for probe in self._leaks_gone(observation, is_alike=is_judged and not is_weakened):
                del self._leaks[probe]
            self._see_leaks(after)
            for entry in entries:
                tested = before if entry.finding.kind == "weakened" else after
                entry.edit, entry.test = edit, tested.tested if tested else None
                named = {leak for leak in after.leaks if leak.name in entry.finding.leaking}
                entry.leaks = named & fresh or named
                if entry.finding.analysis == VERIFY.name:
                    entry.proof = at_stake(before.proof if before else None, after.proof)
            self._unfixed += entries
            for entry in self._unfixed:
                if entry.sha != commit.sha and self._is_fixed(entry, after):
                    entry.fixed_by = commit.sha
            self._unfixed = [each for each in self._unfixed if not each.fixed_by]
            self.last = after
        else:
            self._unfixed += entries

    def _rename(self, functions: dict[str, str]) -> None:
        self._leaks = {leak.renamed(functions): seen for leak, seen in self._leaks.items()}
        for entry in self._unfixed:
            entry.leaks = {leak.renamed(functions) for leak in entry.leaks}

    def _enter(
        self, commit: Commit, observation: Observation, findings: Sequence[Raised], is_judged: bool
    ) -> Edit | None:
        move = _move(observation)
        if not (move.signature or findings):
            return None
        is_suspect = any(each.is_a_loss for each in findings) or (
            not is_judged and any(move.totals.get(metric, 0) < 0 for metric in RANDOMNESS_METRICS)
        )
        return self._debts.enter(commit, move, self._undoing(commit, observation, move), findings, is_suspect)

    def _undoing(self, commit: Commit, observation: Observation, move: Move) -> Undoing:
        if not move.signature:
            return Undoing()
        gone = self._leaks_gone(observation, is_alike=False)
        faulty = {each.edit for each in self._unfixed if each.edit}
        mended = {
            each.edit
            for each in self._unfixed
            if each.edit and (gone & each.leaks or each.is_proved_by(observation.after))
        }
        return self._debts.undoing(commit, move, faulty, mended)

    def _see_leaks(self, reading: Reading) -> None:
        for tested in reading.verdicts:
            for probe in tested.leaks:
                leak = self._leaks.setdefault(probe, _Leak([], None))
                leak.image = reading.image
                if not any(map(tested.is_same_test, leak.tests)):
                    leak.tests.append(tested)

    def _leaks_gone(self, observation: Observation, is_alike: bool) -> set[Leaking]:
        """Only other code ends a leak, and only a test that could have shown it says so.

        `is_alike` means that the commit's own test was judged to be no weaker than its baseline's.
        """
        before, after = observation
        if not (after and self._leaks):
            return set()
        shown = after.leaks
        followed = before.tested.leaks if before and before.tested and is_alike and after.has_verdict else []
        return {
            probe
            for probe, leak in self._leaks.items()
            if probe not in shown
            and (after.image is None or after.image != leak.image)
            and (
                probe in followed
                or any(tested.is_as_strong_as(old) for tested in after.verdicts for old in leak.tests)
            )
        }

    def _is_fixed(self, entry: Entry, reading: Reading) -> bool:
        finding = entry.finding
        if finding.kind in ("failing", "missing"):
            return True
        if entry.proof:
            return entry.is_proved_by(reading)
        if finding.analysis:
            return finding.analysis in reading.passed
        if entry.leaks:
            return self._leaks.keys().isdisjoint(entry.leaks)
        if finding.kind in ("leak", "weakened"):
            own = reading.tested if reading.has_verdict else None
            return own is not None and (entry.test is None or own.is_as_strong_as(entry.test))
        if finding.kind == "over_limit":
            metric = part_of(finding)[0]
            value = reading.totals.get(metric)
            return value is not None and value + self._doubtful_gain(entry, metric) <= (finding.limit or 0)
        debt = entry.edit and entry.edit.named.get(part_of(finding)[0])
        return bool(debt and not debt.left)

    def _doubtful_gain(self, since: Entry, metric: TrackedMetric) -> int:
        """What later commits saved by losing a mask or by leaking, as long as those findings are open."""
        later = self._unfixed[self._unfixed.index(since) :]
        edits = {
            each.edit
            for each in later
            if each.edit and each.finding.is_a_loss and not (each.is_accepted or each.fixed_by)
        }
        debts = (debt for edit in edits for debt in edit.debts.values() if debt.metric == metric)
        return max(-sum(debt.left for debt in debts), 0)


def _move(observation: Observation) -> Move:
    before, after = observation
    if before and after and before.works and after.works and before is not after:
        return Move.between(before, after)
    return _STILL


class Ledger:
    def __init__(self, is_accepted: Callable[[str, Raised], bool] = lambda sha, finding: False) -> None:
        """`is_accepted` takes a commit's hash and one of its findings."""
        self.entries: list[Entry] = []
        self._is_accepted = is_accepted
        self._accounts: list[Account] = []
        self._newest: str | None = None

    def accounts(self, commit: Commit, observations: Sequence[Observation]) -> list[Account]:
        """One for each observation, brought up to the commit's parent."""
        found = self._matched([each.before or each.either for each in observations])
        parent = Commit(commit.parents[0] if commit.parents else "")
        for account, (before, _) in zip(found, observations, strict=True):
            if (
                before
                and before.works
                and (account.is_new or not (parent.sha == self._newest or before.stands_in))
            ):
                account.catch_up(parent, before)
        self._newest = commit.sha
        return found

    def _matched(self, readings: Sequence[Reading]) -> list[Account]:
        """By series, or else, as after an upgrade or where a case returns, by what series have in common."""
        likeness: tuple[Callable[[Reading], object], ...] = (
            lambda reading: reading.key,
            lambda reading: reading.lineage,
            lambda reading: reading.slot,
        )
        found: dict[int, Account] = {}
        for key in likeness:
            if len(found) == len(readings):
                break
            waiting, taken = defaultdict(list), set(found.values())
            for account in self._accounts:
                if account not in taken:
                    waiting[key(account.last)].append(account)
            for index, reading in enumerate(readings):
                if index not in found and waiting[key(reading)]:
                    found[index] = waiting[key(reading)].pop()
        for index, reading in enumerate(readings):
            if index not in found:
                found[index] = Account(reading)
                self._accounts.append(found[index])
        return [found[index] for index in range(len(readings))]

    def record(self, commit: Commit, account: Account, seen: Observation, findings: Sequence[Raised]) -> None:
        entries = [Entry(commit.sha, each, self._is_accepted(commit.sha, each)) for each in findings]
        self.entries += entries
        account.record(commit, seen, entries)

    def replay(self, commit: Commit, observations: Sequence[Observation], findings: Sequence[Raised]) -> None:
        """A commit as it was judged earlier."""
        for account, seen in zip(self.accounts(commit, observations), observations, strict=True):
            key = seen.either.key
            self.record(commit, account, seen, [each for each in findings if each.key == key])
