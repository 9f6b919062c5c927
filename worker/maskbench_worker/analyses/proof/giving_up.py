"""Why a proof gave up, in words."""

from maskbench_core.analyses.proof.report import MAX_PROOF_BYTES
from maskbench_worker.analyses.proof.abi import Ending, Fault, Taint
from maskbench_worker.analyses.proof.prover import EndedError

_FAULTS = {
    Fault.UNMASKED_MEETING: "an instruction joins two share indices, and neither is under a fresh mask",
    Fault.SHARED_MASK: "a mask serves more than one meeting of two share indices, or not only bit by bit",
    Fault.EXPOSING_KERNEL: "where two share indices meet, what one of them keeps depends on the other",
    Fault.WEAK_UNMASKING: "the refresh before an unmasking does not hide its shares from this many probes",
    Fault.PLAIN_SECRET: "a plain secret has no share indices",
    Fault.SHARED_DRAW: "a drawn share is not made of random words that serve its index alone",
    Fault.TWO_INDICES: "one probe sees words of two share indices",
    Fault.TWO_KERNELS: "one probe sees into two meetings of share indices",
    Fault.EXPOSING_PROBE: "where two share indices meet, one probe needs more than one of them",
    Fault.MISPLACED_OUTPUT: "a share of an output comes from another share index",
    Fault.DOWNSTREAM: "one probe sees a word that mixes share indices",
}
_VARYING = {
    Ending.VARYING_BRANCH: "a branch",
    Ending.VARYING_ADDRESS: "an address",
    Ending.VARYING_DIVISION: "the duration of a division",
    Ending.VARYING_CONDITION: "whether an instruction runs, and so its duration,",
    Ending.VARYING_OUTPUT: "a word that goes to a peripheral",
}


class GaveUpError(Exception):
    """The outcome is `unknown`. `pc` is the instruction to blame."""

    def __init__(self, reason: str, pc: int | None = None) -> None:
        self.reason, self.pc = reason, pc


def why_not_composed(fault: int) -> str:
    return _FAULTS[Fault(fault)]


def explained(ended: EndedError) -> GaveUpError:
    if varying := _VARYING.get(ended.ending):
        source = "a share" if ended.detail & Taint.SHARE else "a mask"
        loop = " and is not a plain loop that rejects it" * (
            ended.ending == Ending.VARYING_BRANCH and source == "a mask"
        )
        return GaveUpError(
            f"{varying} depends on {source}{loop}, so one execution cannot stand for all", ended.pc
        )
    if ended.ending == Ending.OUT_OF_MEMORY:
        return GaveUpError(
            f"the call is too long for the {MAX_PROOF_BYTES >> 20:,} MiB that a proof may take"
        )
    causes = {
        Ending.UNKNOWN_INSTRUCTION: "the prover lacks an instruction (it has no floating-point arithmetic, "
        "exclusive accesses, breakpoints or special registers but the interrupt masks)",
        Ending.WILD_ACCESS: f"the call used {ended.detail:#010x}, which is neither memory nor a register",
        Ending.WILD_JUMP: f"the call jumped to {ended.detail:#010x}, which is not code in flash",
        Ending.WILD_INDEX: f"a share is declared with the index {ended.detail}, which is past the last",
        Ending.ENDLESS: "the call did not end",
    }
    return GaveUpError(causes[ended.ending], ended.pc)
