"""Which commits' changes to one case still stand, function by function.

Every rise is a debt, whether or not it was a finding, so that undoing one never pays for another. So is every
fall in a commit with a finding, since its repair may take that gain back.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from maskbench_core.records.metrics import TRACKED_METRICS, TrackedMetric
from maskbench_core.verdicts.commits import Commit
from maskbench_core.verdicts.raised import Raised
from maskbench_core.verdicts.readings import REST, Move, Part


@dataclass(eq=False)
class Debt:
    metric: TrackedMetric
    size: int
    #: Of the same sign as `size`, or 0 once it is paid.
    left: int
    edit: "Edit"


@dataclass(eq=False)
class Edit:
    """What one commit did to the case."""

    commit: Commit
    number: int
    move: Move
    debts: dict[Part, Debt] = field(default_factory=dict)
    #: The debt that each of its findings is about.
    named: dict[TrackedMetric, Debt] = field(default_factory=dict)


@dataclass
class Undoing:
    """What a move takes back of earlier edits."""

    #: Turned round exactly.
    reverted: list[Edit] = field(default_factory=list)
    #: For each edit, the parts of the move that answer to it.
    taken: dict[Edit, dict[Part, int]] = field(default_factory=dict)
    payments: list[tuple[Debt, int]] = field(default_factory=list)
    #: The parts that are the move's own.
    rest: dict[Part, int] = field(default_factory=dict)


def part_of(finding: Raised) -> Part:
    assert finding.metric
    return finding.metric, finding.function or REST


def _against(change: int, earlier: int) -> int:
    """As much of `change` as cancels `earlier`."""
    return 0 if change * earlier >= 0 else change if abs(change) < abs(earlier) else -earlier


def _mark(name: str, figures: dict[str, int], sign: int = 1) -> tuple[str, frozenset[tuple[str, int]]]:
    return name, frozenset((figure, sign * delta) for figure, delta in figures.items())


class Debts:
    def __init__(self) -> None:
        #: Oldest first. A debt is also listed under the functions that took over its function's work.
        self._owed: dict[Part, list[Debt]] = defaultdict(list)
        #: The edits that nothing has reverted, by one function of their signature.
        self._standing: dict[object, list[Edit]] = defaultdict(list)
        self._count = 0

    def undoing(
        self, commit: Commit, move: Move, faulty: Collection[Edit], mended: Collection[Edit]
    ) -> Undoing:
        """`faulty` edits have an unfixed finding. The move ends a leak or a lost proof of `mended` ones."""
        undoing = Undoing(reverted=self._reverted_by(commit, move), rest=dict(move.parts))
        for edit in undoing.reverted:
            parts = {part: size for part, size in edit.move.parts.items() if size > 0 or edit in faulty}
            undoing.taken[edit] = {part: self._take(undoing, part, size) for part, size in parts.items()}
        covered = sum(len(edit.move.signature) for edit in undoing.reverted if edit in faulty)
        if covered and covered == len(move.signature):
            # It edits nothing else, so what is left comes from new addresses or from the generator's timing.
            owner = undoing.taken[undoing.reverted[0]]
            for part in list(undoing.rest):
                owner[part] = owner.get(part, 0) + undoing.rest.pop(part)
        for edit in sorted({*mended, *self._refilled(undoing, faulty)}, key=lambda each: -each.number):
            if edit not in undoing.taken:
                undoing.taken[edit] = self._give_back(undoing, edit)
        return undoing

    def _reverted_by(self, commit: Commit, move: Move) -> list[Edit]:
        marks = (_mark(name, figures, -1) for name, figures in move.signature.items())
        found = [edit for mark in marks for edit in self._standing.get(mark, ()) if move.reverts(edit.move)]

        def likelihood(edit: Edit) -> tuple[int, bool, int]:
            is_named = commit.subject.startswith(f'Revert "{edit.commit.subject}"')
            return len(edit.move.signature), is_named, edit.number

        reverted, explained = [], set[str]()
        for edit in sorted(found, key=likelihood, reverse=True):
            if explained.isdisjoint(edit.move.signature):
                reverted.append(edit)
                explained.update(edit.move.signature)
        return reverted

    @staticmethod
    def _take(undoing: Undoing, part: Part, earlier: int) -> int:
        taken = _against(undoing.rest.get(part, 0), earlier)
        if taken:
            undoing.rest[part] -= taken
        return taken

    def _refilled(self, undoing: Undoing, faulty: Collection[Edit]) -> set[Edit]:
        """Those whose finding is a drop, in a function that now rises."""
        return {
            debt.edit
            for part, delta in undoing.rest.items()
            for debt in self._owed.get(part, ())
            if delta > 0 > debt.left and debt in debt.edit.named.values() and debt.edit in faulty
        }

    def _give_back(self, undoing: Undoing, edit: Edit) -> dict[Part, int]:
        taken: Counter[Part] = Counter()
        paid = set()
        for part in undoing.rest:
            for debt in self._owed.get(part, ()):
                if (
                    debt.edit is edit
                    and debt not in paid
                    and (amount := self._take(undoing, part, debt.left))
                ):
                    paid.add(debt)
                    taken[part] += amount
                    undoing.payments.append((debt, amount))
        return dict(taken)

    def enter(
        self, commit: Commit, move: Move, undoing: Undoing, findings: Sequence[Raised], is_suspect: bool
    ) -> Edit:
        """What a suspect commit gains may come from a lost protection, so it pays no debt."""
        for edit in undoing.reverted:
            self._standing[_mark(*min(edit.move.signature.items()))].remove(edit)
            for debt in edit.debts.values():
                debt.left = 0
        for debt, amount in undoing.payments:
            debt.left += amount
        rest = dict(undoing.rest)
        for part in [part for part, delta in rest.items() if delta < 0]:
            if (fall := self._true_fall(part, move, rest)) > 0 and not is_suspect:
                self._pay(part, fall, move)
        self._count += 1
        edit = Edit(commit, self._count, move)
        if move.signature:
            self._standing[_mark(*min(move.signature.items()))].append(edit)
        self._owe(edit, rest, findings)
        return edit

    def _true_fall(self, part: Part, move: Move, rest: dict[Part, int]) -> int:
        """Without the work that only moved, as when a function is renamed, inlined or split."""
        metric, name = part
        fall = -rest[part]
        if name == REST:
            return min(fall, -move.totals[metric])
        gainers = [
            each for each, delta in rest.items() if each[0] == metric and each[1] != REST and delta > 0
        ]
        for heir in sorted(gainers, key=lambda each: -rest[each]):
            if fall and (part in move.vanished or heir in move.appeared):
                moved = min(fall, rest[heir])
                fall, rest[heir], rest[part] = fall - moved, rest[heir] - moved, rest[part] + moved
                for each in TRACKED_METRICS:
                    inherited = {*self._owed[each, heir[1]], *self._owed[each, name]}
                    self._owed[each, heir[1]] = sorted(inherited, key=lambda debt: debt.edit.number)
        return fall

    def _pay(self, part: Part, fall: int, move: Move) -> None:
        """A debt of exactly this size, or else the newest first."""
        self._owed[part] = [debt for debt in self._owed[part] if debt.left]
        debts = self._owed[part]
        if (metric := part[0]) not in move.split:
            # Only the total is known, so the fall may be in any function.
            everywhere = {debt for each, owed in self._owed.items() if each[0] == metric for debt in owed}
            debts = sorted(everywhere, key=lambda debt: debt.edit.number)
        rises = [debt for debt in reversed(debts) if debt.left > 0]
        for debt in [debt for debt in rises if fall in (debt.size, debt.left)][:1] or rises:
            paid = min(fall, debt.left)
            debt.left, fall = debt.left - paid, fall - paid

    def _owe(self, edit: Edit, rest: dict[Part, int], findings: Sequence[Raised]) -> None:
        sizes = {part: (size, size) for part, size in rest.items() if size > 0 or (size and findings)}
        named = {}
        for finding in (each for each in findings if each.change):
            metric, name = part_of(finding)
            along = {
                part: size for part, size in rest.items() if part[0] == metric and size * finding.change > 0
            }
            part = (metric, name)
            if metric not in edit.move.split:
                sizes.pop((metric, REST), None)
            elif along and part not in along:
                # The function that it names only waits longer.
                part = max(along, key=lambda each: abs(along[each]))
            # Work that the function took over from another is not what the finding is about.
            own = along.get(part, finding.change)
            sizes[part], named[metric] = (own, min(own, finding.change, key=abs)), part
        for part, (size, left) in sizes.items():
            edit.debts[part] = Debt(part[0], size, left, edit)
            self._owed[part].append(edit.debts[part])
        edit.named = {metric: edit.debts[part] for metric, part in named.items()}
