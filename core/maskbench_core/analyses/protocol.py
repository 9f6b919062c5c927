"""What configs, results, the store and the gate need to know of an analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from maskbench_core.analyses.secrets import Secret
from maskbench_core.model import Document, Record

#: From a complete pass to a fault. `warn` is a check that was asked for and gave no verdict.
Tone = Literal["good", "plain", "warn", "bad"]


class Claim(NamedTuple):
    """What a run's masking is meant to resist."""

    notion: str | None
    order: int
    #: A paper claims its notion for values alone.
    with_transitions: bool


class Planned(NamedTuple):
    """What is known of a run before it is built."""

    shares: int
    #: Of its whole bench.
    most_shares: int
    claim: str | None
    rng: str
    #: None unless it is the user's own function or image.
    secrets: Sequence[Secret] | None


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
    #: The verdicts that neither pass nor fail.
    undecided: tuple[str, ...] = ()

    @property
    def fault_note(self) -> str:
        """Under a figure, before the names of the variants with a bad badge."""
        return f"These fail {self.title}"

    def ask(self, options: Any, is_circuit: bool) -> Record:
        """Raises BadInputError for options that do not suit the target."""
        return self.asked(**options.model_dump())

    def suits(self, asked: Any, run: Planned) -> bool:
        """False for a run that is only measured. Raises BadInputError for options that do not fit it."""
        return True

    def estimate_seconds(self, asked: Any, shares: int, instructions: int) -> float:
        """Processor time for a call of that length. Raises BadInputError where it cannot be afforded."""
        return 0

    def verdict_of(self, result: Record) -> str | None:
        verdict: str | None = getattr(result, self.verdict_field)
        return verdict

    def passes(self, result: Record) -> bool:
        return self.verdict_of(result) not in (None, *self.failing, *self.undecided)

    def badge_of(self, result: Any, run_id: int, zero_masks: bool, asked: Any) -> ImageVerdict | None:
        if (verdict := self.verdict_of(result)) is None:
            return None
        label = verdict.replace("_", " ")
        return self.badge(run_id=run_id, verdict=verdict, label=label, zero_masks=zero_masks)

    def tone_of(self, badge: Any, order: int) -> Tone:
        if badge.verdict in self.undecided:
            return "warn"
        return "bad" if badge.verdict in self.failing else "good"

    def worn(self, badges: Sequence[Any], claim: Claim, asked: Any) -> ImageVerdict | None:
        """Of the verdicts on an image, the one that a run shows. No later verdict hides one that failed.

        `asked` is the run's own options, where it is of the user's function or image.
        """
        badge: ImageVerdict = max(badges, key=lambda each: (each.verdict in self.failing, each.weight))
        return badge.model_copy(update={"tone": self.tone_of(badge, claim.order)})

    def summary_of(self, result: Any, asked: Any) -> tuple[str, Tone]:
        """The label and tone of an `ok` run that asked for this analysis. No verdict is no pass."""
        if (verdict := self.verdict_of(result)) is None:
            return "not assessed", "warn"
        if badge := self.badge_of(result, 0, result.rng == "zero", asked):
            return badge.label, self.tone_of(badge, result.order)
        return verdict.replace("_", " "), "bad" if verdict in self.failing else "plain"

    def loss(self, base: Record | None, head: Record) -> str | None:
        """In words, the finding of a commit that fails where its base did not, or stops passing."""
        old, new = base and self.verdict_of(base), self.verdict_of(head)
        if (new in self.failing and old not in self.failing) or (
            base and self.passes(base) and not self.passes(head)
        ):
            return f"{self.name} gives {new or 'no verdict'}, and gave {old or 'none'} at the base"
        return None
