"""What configs, results, the store and the gate need to know of an analysis."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from maskbench_core.model import Document, Record

Tone = Literal["good", "plain", "bad"]


class ImageVerdict(Record):
    """A badge: a verdict in short, as it shows beside the cycles of every run of its image."""

    run_id: int
    verdict: str
    label: str
    #: One sentence on what was checked.
    covers: str | None = None
    zero_masks: bool
    #: For the run that wears it. `bad` is a fault of that run.
    tone: Tone = "plain"

    @property
    def weight(self) -> tuple[int, ...]:
        """Among equally grave verdicts on an image, the heaviest shows."""
        return (self.run_id,)


@dataclass(frozen=True)
class Analysis:
    #: Its key in a bench and in a spec.
    name: str
    #: As in "… needs to know the function's secrets".
    title: str
    #: Its options as people type them, and as a spec holds them.
    options: type[Document]
    asked: type[Record]
    #: The fields that it adds to a result, all optional. One of them holds the verdict.
    fields: type[Record]
    verdict_field: str
    #: The verdicts that fail a job.
    failing: tuple[str, ...]
    #: By target, the worker's function: a `maskbench_worker.analyses.protocol.Assessor`.
    assessors: Mapping[str, str]
    #: The field of stored results and plots that holds its badge.
    badge_field: str
    badge: type[ImageVerdict] = ImageVerdict
    needs_secrets: bool = True

    @property
    def fault_note(self) -> str:
        """Under a figure, before the names of the variants with a bad badge."""
        return f"These fail {self.title}"

    def ask(self, options: Any, is_circuit: bool) -> Record:
        """Raises BadInputError for options that do not suit the target."""
        return self.asked(**options.model_dump())

    def estimate_seconds(self, asked: Any, shares: int, instructions: int) -> float:
        """Processor time for a call of that length. Raises BadInputError where it cannot be afforded."""
        return 0

    def verdict_of(self, result: Record) -> str | None:
        verdict: str | None = getattr(result, self.verdict_field)
        return verdict

    def passes(self, result: Record) -> bool:
        return self.verdict_of(result) not in (None, *self.failing)

    def badge_of(self, result: Any, run_id: int, zero_masks: bool) -> ImageVerdict | None:
        if (verdict := self.verdict_of(result)) is None:
            return None
        label = verdict.replace("_", " ")
        return self.badge(run_id=run_id, verdict=verdict, label=label, zero_masks=zero_masks)

    def tone_of(self, badge: Any, order: int) -> Tone:
        return "bad" if badge.verdict in self.failing else "good"

    def summary_of(self, result: Any) -> tuple[str, Tone | Literal["warn"]]:
        """The label and tone of an `ok` run that asked for this analysis. No verdict is no pass."""
        if (verdict := self.verdict_of(result)) is None:
            return "not assessed", "warn"
        if badge := self.badge_of(result, 0, result.rng == "zero"):
            return badge.label, self.tone_of(badge, result.order)
        return verdict.replace("_", " "), "bad" if verdict in self.failing else "plain"

    def loss(self, base: Record | None, head: Record) -> str | None:
        """In words, the finding of a commit that fails where its base did not, or stops passing."""
        old, new = base and self.verdict_of(base), self.verdict_of(head)
        if (new in self.failing and old not in self.failing) or (base and self.passes(base) and new is None):
            return f"{self.name} gives {new or 'no verdict'}, and gave {old or 'none'} at the base"
        return None
