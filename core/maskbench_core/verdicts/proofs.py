"""A case's proof as one commit ran it, and when a commit loses one."""

from collections.abc import Iterator, Sequence
from typing import Self

from maskbench_core.analyses.leakage.report import FirmwareModel
from maskbench_core.analyses.proof.notions import implies
from maskbench_core.analyses.proof.report import (
    NOTIONS_WITH_OUTPUTS,
    AssumptionName,
    Notion,
    ProofOutcome,
    title_of,
)
from maskbench_core.analyses.secrets import Secret
from maskbench_core.records.results import Result
from maskbench_core.records.specs import CallInputs, RunSpec

#: These excuse a part of the code. The others hold of any image.
_EXCUSES: tuple[AssumptionName, ...] = ("public", "last_share", "drawn_shares")


class Attempt(CallInputs):
    """What was asked, with nothing left open, and how it ended."""

    #: None where the prover gave no report.
    outcome: ProofOutcome | None
    notion: Notion
    order: int
    models: list[FirmwareModel]
    outputs: list[Secret]
    public: list[str]
    zero_masks: bool
    excuses: list[AssumptionName]

    @classmethod
    def of(cls, spec: RunSpec, result: Result) -> Self | None:
        if (asked := spec.verify) is None:
            return None
        notion, inputs = asked.notion_for(spec.claim), spec.call_inputs or CallInputs()
        assumed = {each.name for each in result.proof_report.assumptions} if result.proof_report else set()
        return cls(
            **{name: getattr(inputs, name) for name in CallInputs.model_fields},
            outcome=result.proof,
            notion=notion,
            order=asked.order_for(spec.shares),
            models=asked.models,
            outputs=asked.outputs if notion in NOTIONS_WITH_OUTPUTS else [],
            public=asked.public,
            zero_masks=spec.rng == "zero",
            excuses=[name for name in _EXCUSES if name in assumed],
        )

    def makes_good(self, lost: "Attempt") -> bool:
        """Whether it proves all that the other proved, or set out to."""
        return self.outcome == "proved" and not any(_shortfalls(lost, self))


def at_stake(old: Attempt | None, new: Attempt | None) -> Attempt | None:
    """What must be proved to fix the finding of a commit."""
    return old if old and old.outcome == "proved" else new


def why_lost(old: Attempt | None, new: Attempt | None, head: Result) -> str | None:
    """In words: how the head proves less than its base did, or is newly refuted."""
    if old and old.outcome == "proved":
        if new is None:
            return f"{title_of(old.notion)} was proved at the base, and the verify table is gone"
        losses = [*_shortfalls(old, new), *([] if new.outcome == "proved" else [_ending(new, head)])]
        return f"{title_of(old.notion)} was proved at the base; now {'; '.join(losses)}" if losses else None
    if new is None or new.outcome != "refuted" or (old and _was_refuted(old, new)):
        return None
    is_comparable = old and old.outcome != "refuted" and not any(_shortfalls(new, old))
    return _ending(new, head) + "; the base had no such proof, so the flaw may be older" * (not is_comparable)


def why_unknown(new: Attempt | None, head: Result) -> str | None:
    """Why a head has not passed, though it may have lost nothing."""
    return _ending(new, head) if new and new.outcome in ("unknown", None) else None


def _was_refuted(old: Attempt, new: Attempt) -> bool:
    """Whether the base's counterexample speaks against all that the head asks. A control's does not."""
    is_implied = implies(new.notion, old.notion) and new.order >= old.order
    is_alike = set(old.models) <= set(new.models) and new.zero_masks >= old.zero_masks
    return old.outcome == "refuted" and is_implied and is_alike


def _ending(attempt: Attempt, result: Result) -> str:
    if (report := result.proof_report) is None:
        return f"{title_of(attempt.notion)} cannot be assessed: {result.error}"
    # A refutation takes all its probes, while those that were not cleared may be many.
    named = (
        report.probes if attempt.outcome == "refuted" else [report.place or next(iter(report.probes), None)]
    )
    places = dict.fromkeys(each.in_words for each in named if each)
    where = f" ({' and '.join(places)})" if places else ""
    return f"{title_of(report.notion)} is {attempt.outcome}{where}: {report.reason.rstrip('.')}"


def _shortfalls(old: Attempt, new: Attempt) -> Iterator[str]:
    if not implies(new.notion, old.notion):
        yield f"the notion is {title_of(new.notion)}"
    else:
        yield from _dropped("output", old.outputs, new.outputs)
    if new.order < old.order:
        yield f"the order is {new.order}, and was {old.order}"
    if dropped := [model for model in old.models if model not in new.models]:
        yield f"it leaves out the model{'s' * (len(dropped) > 1)} {', '.join(dropped)}"
    if declared := [name for name in new.public if name not in old.public]:
        yield f"{', '.join(declared)} is declared public"
    yield from _dropped("secret", old.secrets, new.secrets)
    if added := [name for name in new.masks if name not in old.masks]:
        yield f"{', '.join(added)} gets fresh masks"
    if new.setup != old.setup:
        yield f"setup is {new.setup or 'none'}, and was {old.setup or 'none'}"
    # Only a proof lists its assumptions.
    if old.outcome == "proved" and (assumed := [name for name in new.excuses if name not in old.excuses]):
        yield f"it rests on the new assumption{'s' * (len(assumed) > 1)} {', '.join(assumed)}"


def _dropped(kind: str, old: Sequence[Secret], new: Sequence[Secret]) -> Iterator[str]:
    kept = {each.name for each in new}
    for each in old:
        if each not in new:
            yield f"the {kind} {each.name} is {'shared otherwise' if each.name in kept else 'left out'}"
