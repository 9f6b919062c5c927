"""What the analyses that a run asked for made of it, in short."""

from collections.abc import Iterable
from typing import Self, get_args

from maskbench_core.analyses.protocol import Tone
from maskbench_core.model import Record
from maskbench_core.records.results import Result
from maskbench_core.records.specs import RunSpec

GRAVITIES: tuple[Tone, ...] = get_args(Tone)


def gravest(tones: Iterable[Tone]) -> Tone:
    return max(tones, key=GRAVITIES.index)


class Assessment(Record):
    #: By analysis. Null where it gave none.
    verdicts: dict[str, str | None]
    label: str
    tone: Tone

    @classmethod
    def of(cls, spec: RunSpec, result: Result) -> Self | None:
        """None unless the run is `ok` and asked for an analysis."""
        if result.status != "ok" or not (analyses := spec.analyses):
            return None
        summaries = [each.summary_of(result, asked) for each, asked in analyses]
        return cls(
            verdicts={each.name: each.verdict_of(result) for each, _ in analyses},
            label=" and ".join(dict.fromkeys(label for label, _ in summaries)),
            tone=gravest(tone for _, tone in summaries),
        )
