"""Holds the prover to the leakage tests: whatever they flag must not be proved."""

from maskbench_core.analyses.proof.report import AskedProof
from maskbench_worker.execute import execute


def assert_no_proof_of_a_leak(spec, blobs, result, catalogue=None):
    report = result.leakage
    if result.verdict == "leak" and spec.target == "emulator" and (probes := report.gravest[0]) < spec.shares:
        asked = AskedProof(notion="probing", order=probes, models=report.test.models, max_seconds=1)
        proving = spec.model_copy(update={"leakage": None, "verify": asked})
        assert execute(proving, blobs, catalogue=catalogue).result.proof in ("refuted", "unknown")
