"""Reports as the prover gives them, for tests of what is done with them."""

from maskbench_core.analyses.proof.report import PROOF_VERSION, Assumption, ProofReport, Sighting


def proof_fields(spec, outcome, seen_by="value", assumed=()):
    """`seen_by` is the model of a refutation's probe."""
    asked = spec.verify
    place = {"address": 0x8000100, "text": "eors r0, r1", "function": "mix", "file": "a.c", "line": 4}
    report = ProofReport(
        version=PROOF_VERSION,
        notion=asked.notion_for(spec.claim),
        order=asked.order_for(spec.shares),
        models=asked.models,
        reason="Made up.",
        probes=[Sighting(**place, model=seen_by, part="r0", sees="x0 ^ x1")] * (outcome == "refuted"),
        assumptions=[Assumption(name=name, text=name) for name in ("model", *assumed) if outcome == "proved"],
    )
    return {"proof": outcome, "proof_report": report}
