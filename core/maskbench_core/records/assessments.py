"""What the analyses that a run asked for made of it, in short."""

from collections.abc import Iterable
from typing import Literal, Self, get_args

from maskbench_core.model import Record
from maskbench_core.records.results import Result
from maskbench_core.records.specs import RunSpec

#: From a complete pass to a fault. `warn` is a check that was asked for and gave no verdict.
Gravity = Literal["good", "plain", "warn", "bad"]
GRAVITIES: tuple[Gravity, ...] = get_args(Gravity)


def gravest(tones: Iterable[Gravity]) -> Gravity:
    return max(tones, key=GRAVITIES.index)


class Assessment(Record):
    #: By analysis. Null where it gave none.
    verdicts: dict[str, str | None]
    label: str
    tone: Gravity

    @classmethod
    def of(cls, spec: RunSpec, result: Result) -> Self | None:
        """None unless the run is `ok` and asked for an analysis."""
        if result.status != "ok" or not (asked := [analysis for analysis, _ in spec.analyses]):
            return None
        summaries = [each.summary_of(result) for each in asked]
        return cls(
            verdicts={each.name: each.verdict_of(result) for each in asked},
            label=" and ".join(dict.fromkeys(label for label, _ in summaries)),
            tone=gravest(tone for _, tone in summaries),
        )
