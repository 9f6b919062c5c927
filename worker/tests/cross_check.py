"""Holds the prover to the leakage tests: whatever they flag must not be proved."""

from maskbench_core.analyses.proof.report import AskedProof
from maskbench_worker.execute import execute


def assert_no_proof_of_a_leak(spec, blobs, result, catalogue=None):
    """Gives the outcome of the proof, if the leak is one that the masking should prevent."""
    report = result.leakage
    if result.verdict != "leak" or (probes := report.gravest[0]) >= spec.shares:
        return None
    asked = AskedProof(notion="probing", order=probes, models=report.test.models, max_seconds=5)
    proving = spec.model_copy(update={"leakage": None, "verify": asked})
    proof = execute(proving, blobs, catalogue=catalogue).result.proof
    assert proof in ("refuted", "unknown")
    return proof
