"""A proof's outcome in short, and which of an image's proofs a run shows beside its claim."""

from collections.abc import Sequence
from typing import Any, Self

from maskbench_core.analyses.leakage.report import FirmwareModel
from maskbench_core.analyses.proof.notions import has_all, implies, models_in_words, notion_claimed, strength
from maskbench_core.analyses.proof.report import (
    NOTIONS_WITH_OUTPUTS,
    PROOF_VERSION,
    AskedProof,
    Notion,
    ProofOutcome,
    ProofReport,
    title_of,
)
from maskbench_core.analyses.protocol import Claim, ImageVerdict, Tone
from maskbench_core.analyses.secrets import Secret


class ProofBadge(ImageVerdict):
    """As a run wears it, its `label` also names the run's claim, unless the proof settles that."""

    verdict: ProofOutcome
    covers: str
    version: str
    notion: Notion
    order: int
    shares: int
    models: list[FirmwareModel]
    #: Of a refutation: whether any of its probes sees a transition.
    needs_transitions: bool
    #: Whether the code was meant to withstand those.
    hardened: bool = False
    #: As they were declared. Outputs count only for a notion that speaks of them.
    outputs: list[Secret]
    public: list[str]

    @classmethod
    def of(cls, verdict: ProofOutcome, report: ProofReport, asked: AskedProof, **of_the_run: Any) -> Self:
        seen = {probe.model for probe in report.probes} or set(report.models)
        badge = cls(
            **report.model_dump(include={"version", "notion", "order", "models"}),
            **of_the_run,
            verdict=verdict,
            needs_transitions=verdict == "refuted" and seen != {"value"},
            outputs=asked.outputs if report.notion in NOTIONS_WITH_OUTPUTS else [],
            public=asked.public,
            label="",
            covers="",
        )
        return badge.model_copy(update={"label": _label(badge), "covers": _covers(badge)})

    @property
    def is_whole(self) -> bool:
        """Whether it is a proof at the order of the masking, under all models, with nothing excused."""
        is_full = self.order == self.shares - 1 and has_all(self.models) and not self.public
        return self.verdict == "proved" and is_full

    def proves(self, claim: str | None) -> bool:
        """Whether that notion needs no further proof, however strict the reader."""
        return self.is_whole and self.version == PROOF_VERSION and implies(self.notion, notion_claimed(claim))

    def refutes(self, claim: Claim) -> bool:
        is_claimed = self.verdict == "refuted" and implies(notion_claimed(claim.notion), self.notion)
        counts_transitions = claim.with_transitions or self.hardened or self.zero_masks
        return is_claimed and (counts_transitions or not self.needs_transitions)


def claim_in_words(claim: str | None, badge: ProofBadge | None = None) -> str | None:
    """What stands wherever a claim shows. The badge is the one that the run wears."""
    return (
        badge.label if badge else claim and f"{'probing security' if claim == 'probing' else claim} claimed"
    )


def worn(badges: Sequence[ProofBadge], claim: Claim, asked: AskedProof | None) -> ProofBadge | None:
    """A refutation of the claim, else the best proof, else a refutation of something more, else `unknown`."""
    if not (fitting := [each for each in badges if _fits(each, asked or AskedProof())]):
        return None
    badge = max(fitting, key=lambda each: _rank(each, claim))
    covers = [badge.covers]
    if badge.verdict == "proved" and (beyond := [each for each in fitting if each.verdict == "refuted"]):
        other = max(beyond, key=lambda each: _rank(each, claim))
        covers.append(f"Run {other.run_id} asked for more: {other.label}.")
    label = badge.label
    if claim.notion and not _settles(badge, claim):
        is_same = badge.verdict != "proved" and badge.notion == claim.notion.lower()
        rest = label.removeprefix(f"{title_of(badge.notion)} ") if is_same else label
        label = f"{claim_in_words(claim.notion)}, {'proof ' * (is_same and badge.verdict == 'unknown')}{rest}"
    return badge.model_copy(update={"label": label, "covers": " ".join(covers), "tone": _tone(badge, claim)})


def _fits(badge: ProofBadge, asked: AskedProof) -> bool:
    """What a run declares public may be all that a refutation saw."""
    if badge.outputs and set(badge.outputs) != set(asked.outputs):
        return False
    return badge.verdict != "refuted" or set(asked.public) <= set(badge.public)


def _settles(badge: ProofBadge, claim: Claim) -> bool:
    """No proof here settles a claim of IOS."""
    notion = notion_claimed(claim.notion)
    is_decided = notion == (claim.notion or notion).lower()
    return badge.refutes(claim) or (
        badge.verdict == "proved" and is_decided and implies(badge.notion, notion)
    )


def _tone(badge: ProofBadge, claim: Claim) -> Tone:
    if badge.verdict == "unknown":
        return "warn"
    if badge.refutes(claim):
        return "bad"
    return "good" if badge.is_whole and implies(badge.notion, notion_claimed(claim.notion)) else "plain"


def _rank(badge: ProofBadge, claim: Claim) -> tuple[int, ...]:
    is_current = badge.version == PROOF_VERSION
    if badge.verdict == "refuted":
        gravity = not badge.needs_transitions, -strength(badge.notion), -badge.order
        return 3 if badge.refutes(claim) else 1, *gravity, badge.run_id
    is_of_the_claim = implies(badge.notion, notion_claimed(claim.notion))
    extent = not badge.public, badge.order, len(badge.models), is_current, strength(badge.notion)
    return 2 if badge.verdict == "proved" else 0, is_of_the_claim, *extent, badge.run_id


def _label(badge: ProofBadge) -> str:
    words = [title_of(badge.notion), badge.verdict]
    if badge.order < badge.shares - 1:
        words.append(f"at order {badge.order}")
    if badge.verdict == "refuted":
        words += ["with transitions"] * (badge.needs_transitions and not badge.zero_masks)
    elif not has_all(badge.models):
        words.append(models_in_words(badge.models))
    if badge.verdict == "proved" and badge.public:
        words.append("given what is declared public")
    return " ".join(words + ["with zero masks"] * badge.zero_masks)


def _covers(badge: ProofBadge) -> str:
    scope = f"{title_of(badge.notion)} at order {badge.order} {models_in_words(badge.models)}"
    if badge.outputs:
        scope += f", with the outputs {', '.join(each.name for each in badge.outputs)}"
    if badge.public:
        scope += f", with {', '.join(badge.public)} declared public"
    return {
        "proved": f"This image has a proof of {scope}, on the assumptions that its report lists.",
        "refuted": f"This image has a counterexample to {scope}.",
        "unknown": f"The prover could not decide {scope}, which is no pass.",
    }[badge.verdict]
