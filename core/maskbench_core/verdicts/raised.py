"""A finding as a commit raises it."""

from collections.abc import Iterator

from maskbench_core.model import Record
from maskbench_core.records.metrics import TrackedMetric
from maskbench_core.verdicts.measurements import Case, Environment, lineage_of
from maskbench_core.verdicts.rules import FINDING_KINDS, CaseComparison, FindingKind


class Raised(Record):
    """`metric` is null where a case fails or is missing, and where an analysis raised it."""

    kind: FindingKind
    case: Case
    environment: Environment
    key: str
    metric: TrackedMetric | None = None
    before: int | None = None
    after: int | None = None
    #: Where part of the change undoes earlier findings: the rest.
    own_change: int | None = None
    limit: int | None = None
    function: str | None = None
    #: Of a leak: each new `function/model`.
    leaking: list[str] = []
    #: Of a lost verdict.
    analysis: str | None = None
    #: The budget that was broken, or the error.
    reason: str
    #: The commit that it was compared with: the last at which the case worked.
    base: str | None

    @property
    def identity(self) -> tuple[str, str | None, FindingKind]:
        """The same when its commit is measured again, even by a newer compiler or maskbench."""
        return lineage_of(self.case, self.environment), self.metric or self.analysis, self.kind

    @property
    def change(self) -> int:
        """0 unless the finding is about a change of a metric."""
        if self.kind == "over_limit" or self.before is None or self.after is None:
            return 0
        return self.own_change or self.after - self.before

    @property
    def is_a_loss(self) -> bool:
        """Whether a protection may be gone, which would also make the code cheaper."""
        return self.kind in ("leak", "lost_verdict") or self.change < 0


def raised_by(case: CaseComparison, base: str | None, over_limit: set[TrackedMetric]) -> Iterator[Raised]:
    """`over_limit` has the metrics that were known to be above their limits."""
    shared = {"case": case.case, "environment": case.environment, "key": case.key, "base": base}
    if case.verdict in ("failing", "missing"):
        yield Raised.model_validate(shared | {"kind": case.verdict, "reason": case.reason})
    if case.leak:
        yield Raised.model_validate(shared | {"kind": "leak", "reason": case.leak, "leaking": case.leaking})
    for name, reason in case.lost_verdicts.items():
        yield Raised.model_validate(shared | {"kind": "lost_verdict", "reason": reason, "analysis": name})
    if case.weakened:
        yield Raised.model_validate(shared | {"kind": "weakened", "reason": case.weakened})
    for change in case.metrics:
        if change.verdict in FINDING_KINDS and not (change.inherited and change.metric in over_limit):
            numbers = {"before": change.base, "after": change.head, "kind": change.verdict}
            yield Raised.model_validate(
                shared
                | numbers
                | change.model_dump(include={"metric", "function", "reason", "limit", "own_change"})
            )
