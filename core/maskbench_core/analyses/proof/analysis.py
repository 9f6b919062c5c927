"""The proof as a row of the table of analyses."""

from collections.abc import Sequence
from typing import Any

from maskbench_core.analyses.proof.badges import ProofBadge, worn
from maskbench_core.analyses.proof.options import ProofConfig
from maskbench_core.analyses.proof.report import NOTIONS_WITH_OUTPUTS, AskedProof, ProofFields, title_of
from maskbench_core.analyses.protocol import Analysis, Claim, Planned, Tone
from maskbench_core.errors import BadInputError, blaming
from maskbench_core.model import Record

WHY_NOT_PRNG = (
    "prng stretches its masks from 128 bits, so they are not independent and no proof can hold; "
    "use trng or free"
)


class Verify(Analysis):
    fault_note = "A counterexample refutes the masking of these"

    def suits(self, asked: AskedProof, run: Planned) -> bool:
        """A sweep's unmasked baseline keeps its cycles."""
        if run.most_shares == 1:
            raise BadInputError("one share is unmasked, so a proof needs two or more", key="shares")
        if run.rng == "prng":
            raise BadInputError(WHY_NOT_PRNG, key="rng")
        if run.shares > 1:
            with blaming(self.name):
                _check(asked, run)
        return run.shares > 1

    def badge_of(self, result: Any, run_id: int, zero_masks: bool, asked: AskedProof) -> ProofBadge | None:
        if not (result.proof and result.proof_report and asked):
            return None
        run = {
            "run_id": run_id,
            "zero_masks": zero_masks,
            "shares": result.shares,
            "hardened": result.hardened,
        }
        return ProofBadge.of(result.proof, result.proof_report, asked, **run)

    def tone_of(self, badge: ProofBadge, order: int) -> Tone:
        """Of the run that asked for it, whatever that claims."""
        return "plain" if badge.verdict == "proved" and not badge.is_whole else super().tone_of(badge, order)

    def worn(self, badges: Sequence[ProofBadge], claim: Claim, asked: AskedProof | None) -> ProofBadge | None:
        return worn(badges, claim, asked)

    def loss(self, base: Record | None, head: Record) -> None:
        """`verdicts.proofs` compares what was asked too, which a result does not hold."""


def _check(asked: AskedProof, run: Planned) -> None:
    if (order := asked.order_for(run.shares)) >= run.shares:
        raise BadInputError(
            f"{order} probes can see all {run.shares} shares, so the order is at most {run.shares - 1}",
            key="order",
        )
    if run.secrets is None:
        if asked.outputs:
            raise BadInputError("only your own function or ELF needs its outputs named", key="outputs")
        return
    notion = asked.notion_for(run.claim)
    if notion != "probing" and (plain := [each.name for each in run.secrets if each.masking == "plain"]):
        raise BadInputError(
            f"{title_of(notion)} counts the shares of the inputs, and the secret {plain[0]} is plain; "
            "only probing security can be proved of it",
            key="notion",
        )
    if notion in NOTIONS_WITH_OUTPUTS and not asked.outputs:
        raise BadInputError(
            f"{title_of(notion)} speaks of the shares of the outputs; name the variables that hold them",
            key="outputs",
        )


VERIFY = Verify(
    name="verify",
    title="a proof",
    options=ProofConfig,
    asked=AskedProof,
    fields=ProofFields,
    verdict_field="proof",
    failing=("refuted",),
    undecided=("unknown",),
    assessors={"emulator": "maskbench_worker.analyses.proof.assess:assess"},
    badge_field="proof_badge",
    badge=ProofBadge,
)
