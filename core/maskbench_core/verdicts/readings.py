"""What a history keeps of each run, and how one such reading differs from another."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from maskbench_core.analyses.table import ANALYSES
from maskbench_core.model import Record
from maskbench_core.records.metrics import TRACKED_METRICS, TrackedMetric
from maskbench_core.verdicts.attribution import ATTRIBUTED_METRICS, CONTENTS, WAITING, Costs
from maskbench_core.verdicts.leakage_tests import Leaking, Tested
from maskbench_core.verdicts.measurements import Measured, lineage_of, slot_of
from maskbench_core.verdicts.pairing import Pair, comparable_metrics, why_no_baseline
from maskbench_core.verdicts.proofs import Attempt

#: In place of a function: the part of a metric that no function accounts for. Waiting for a mask is such a
#: part, since it depends on when the other functions drew theirs.
REST = ""
#: A function's own part of a metric.
Part = tuple[TrackedMetric, str]


class Reading(Record):
    key: str
    slot: str
    lineage: str
    works: bool
    image: str | None
    #: Of the maskbench that measured it. None where its numbers are not those of the series `key`.
    fingerprint: str | None
    totals: dict[TrackedMetric, int]
    functions: dict[str, dict[str, int]]
    tested: Tested | None
    #: Under the tests of earlier commits.
    retests: list[Tested] = []
    proof: Attempt | None = None
    #: The analyses that it passed.
    passed: list[str] = []
    #: Of a baseline: whether it is older than the judged commit's parent, at which the case was broken.
    stands_in: bool = False

    @classmethod
    def of(cls, run: Measured, costs_of: Callable[[int], Costs]) -> "Reading":
        costs = costs_of(run.run_id) if run.is_ok else {}
        return cls(
            key=run.series_key,
            slot=slot_of(run.case, run.environment),
            lineage=lineage_of(run.case, run.environment),
            works=run.is_ok,
            image=run.result.image_hash,
            fingerprint=getattr(run.result, "fingerprint", ""),
            totals={
                metric: total for metric in TRACKED_METRICS if (total := run.steady_value(metric)) is not None
            },
            functions={figure: dict(sorted((+parts).items())) for figure, parts in sorted(costs.items())},
            tested=run.tested,
            proof=run.proof,
            passed=[
                *(name for name, each in ANALYSES.items() if each.passes(run.result)),
                *filter(None, [run.known_answers]),
            ],
        )

    @property
    def has_verdict(self) -> bool:
        return self.tested is not None and self.tested.leaking is not None

    @property
    def leaks(self) -> set[Leaking]:
        return {leak for tested in self.verdicts for leak in tested.leaks}

    @property
    def verdicts(self) -> list[Tested]:
        """The tests that gave one."""
        return [each for each in (self.tested, *self.retests) if each and each.leaking is not None]


class Observation(NamedTuple):
    """One case at one commit, and the baseline that it was judged by."""

    before: Reading | None
    after: Reading | None

    @property
    def either(self) -> Reading:
        reading = self.after or self.before
        assert reading
        return reading


class Observer:
    """Most commits change few runs, so it keeps the readings of those that it saw last."""

    def __init__(self, costs: Callable[[int], Costs]) -> None:
        self._costs = costs
        self._known: dict[tuple[int, str], Reading] = {}

    def observe(self, pairs: Sequence[Pair], stand_ins: Sequence[bool]) -> list[Observation]:
        known, self._known = self._known, {}

        def read(run: Measured) -> Reading:
            key = run.run_id, run.series_key
            self._known[key] = self._known.get(key) or known.get(key) or Reading.of(run, self._costs)
            return self._known[key]

        def baseline(old: Measured, new: Measured | None, stands_in: bool) -> Reading:
            reading = read(old)
            if new and new.is_ok and (old.redrawn or why_no_baseline(old, new)):
                drawn, comparable = read(old.redrawn or old), comparable_metrics(old, new)
                figures = drawn.functions if comparable is TRACKED_METRICS else comparable
                reading = reading.model_copy(
                    update={
                        "fingerprint": None,
                        "totals": {name: total for name, total in drawn.totals.items() if name in comparable},
                        "functions": {name: own for name, own in drawn.functions.items() if name in figures},
                    }
                )
            return reading.model_copy(update={"stands_in": True}) if stands_in else reading

        def head(new: Measured) -> Reading:
            retests = [each.tested for each in new.retests if each.tested]
            return read(new).model_copy(update={"retests": retests}) if retests else read(new)

        return [
            Observation(baseline(old, new, stands_in) if old else None, head(new) if new else None)
            for (old, new), stands_in in zip(pairs, stand_ins, strict=True)
        ]


@dataclass(frozen=True)
class Move:
    """The parts of each metric add up to its total."""

    totals: dict[TrackedMetric, int]
    parts: dict[Part, int]
    #: For each function or table that was edited, the change of its contents and of its size.
    edits: dict[str, dict[str, int]]
    #: The metrics that both readings split by function.
    split: set[TrackedMetric]
    #: The parts that are new, and those that are gone.
    appeared: set[Part]
    vanished: set[Part]

    @classmethod
    def between(cls, before: Reading, after: Reading) -> "Move":
        def changes(figure: str) -> dict[str, int]:
            if figure not in before.functions or figure not in after.functions:
                return {}
            old, new = before.functions[figure], after.functions[figure]
            return {name: delta for name in old | new if (delta := new.get(name, 0) - old.get(name, 0))}

        totals = {
            metric: now - before.totals[metric]
            for metric, now in after.totals.items()
            if metric in before.totals
        }
        split = {each for each in ATTRIBUTED_METRICS if each in before.functions and each in after.functions}
        parts: dict[Part, int] = {}
        for metric, total in totals.items():
            own = Counter(changes(metric) if metric in split else {})
            own.subtract(changes(WAITING) if metric == "cycles" else {})
            own[REST] = total - sum(own.values())
            parts |= {(metric, name): delta for name, delta in own.items() if delta}
        edits: dict[str, dict[str, int]] = defaultdict(dict)
        has_contents = before.functions.get(CONTENTS) and after.functions.get(CONTENTS)
        for figure in (CONTENTS, "code_bytes") if has_contents else ():
            for name, delta in changes(figure).items():
                edits[name][figure] = delta
        appeared, vanished = (
            {(metric, name) for metric, name in parts if name != REST and name not in side.functions[metric]}
            for side in (before, after)
        )
        return cls(totals, parts, dict(edits), split, appeared, vanished)

    @cached_property
    def signature(self) -> dict[str, dict[str, int]]:
        """What a revert turns round exactly, whatever has happened to the other functions meanwhile."""
        if self.edits:
            return self.edits
        by_function: dict[str, dict[str, int]] = defaultdict(dict)
        for (metric, name), delta in self.parts.items():
            by_function[name][metric] = delta
        return dict(by_function)

    def reverts(self, earlier: "Move") -> bool:
        return bool(earlier.signature) and all(
            self.signature.get(name) == {figure: -delta for figure, delta in figures.items()}
            for name, figures in earlier.signature.items()
        )
