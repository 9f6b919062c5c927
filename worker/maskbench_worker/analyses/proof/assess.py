"""From a built and checked image to the outcome of its proof."""

import time
from typing import Any

from maskbench_core.analyses.profiling import PROFILE_ARTIFACT, RunProfile
from maskbench_core.analyses.proof.report import (
    PROOF_VERSION,
    AskedProof,
    Notion,
    ProofFields,
    ProofOutcome,
    ProofReport,
    title_of,
)
from maskbench_worker.analyses.places import Places
from maskbench_worker.analyses.proof.assumptions import assumptions_of
from maskbench_worker.analyses.proof.call import SymbolicCall, symbolic_call
from maskbench_worker.analyses.proof.deciding import Decider, Decision
from maskbench_worker.analyses.proof.giving_up import GaveUpError, explained
from maskbench_worker.analyses.proof.prover import EndedError
from maskbench_worker.analyses.proof.refuting import ProbeSet
from maskbench_worker.analyses.proof.sights import Sights
from maskbench_worker.run import Run
from maskbench_worker.subjects.subject import Loaded

_MOST_LISTED = 8


def assess(run: Run, loaded: Loaded, asked: AskedProof) -> ProofFields:
    spec, started = run.spec, time.process_time()
    notion, order = asked.notion_for(spec.claim), asked.order_for(spec.shares)
    if spec.claim == "IOS" and not asked.notion:
        run.note("a proof cannot decide the claim IOS, so it is of probing security")
    profiled = RunProfile.model_validate_json(run.artifacts[PROFILE_ARTIFACT])
    places = Places(loaded.image, profiled.instructions.addresses)
    outcome: ProofOutcome
    try:
        with symbolic_call(spec, asked, loaded) as call:
            decision = Decider(call, notion, order, asked.max_seconds).decide()
            outcome, fields = decision.outcome, _reported(decision, call, notion, places)
    except (GaveUpError, EndedError) as error:
        gave_up = explained(error) if isinstance(error, EndedError) else error
        outcome = "unknown"
        fields = {"reason": gave_up.reason, "place": places.at(gave_up.pc) if gave_up.pc else None}
    # Every notion implies probing security, which is the least that the label promises.
    if spec.hardened and outcome == "refuted" and (notion == "probing" or decision.sets[0].shows_secret):
        run.drop_label("this proof found probes that its masking should withstand")
    report = ProofReport(
        version=PROOF_VERSION,
        notion=notion,
        order=order,
        models=asked.models,
        processor_seconds=round(time.process_time() - started, 2),
        **fields,
    )
    return ProofFields(proof=outcome, proof_report=report)


def _reported(decision: Decision, call: SymbolicCall, notion: Notion, places: Places) -> dict[str, Any]:
    found, sights = call.prover.found, Sights(call, places)
    numbers = [number for each in decision.sets for number in each.probes]
    probes = {(each.address, each.model, each.part): each for each in map(sights.of, reversed(numbers))}
    fields = {
        "method": decision.method,
        "instructions": found.steps,
        "probe_count": found.probes.count,
        "kernels": found.kernels,
    }
    if decision.outcome == "proved":
        reason = _why_proved(decision, call, notion)
        return fields | {"reason": reason, "assumptions": assumptions_of(call, decision.method, places)}
    if decision.outcome == "unknown":
        return fields | {
            "reason": "; and ".join(decision.obstacles),
            "probes": list(reversed(probes.values()))[:_MOST_LISTED],
            "place": places.at(decision.pc) if decision.pc else None,
        }
    [broken] = decision.sets
    sampled = " (by sampling, with a chance of error below 2^-64)" * (decision.method == "sampling")
    return fields | {
        "reason": _why_refuted(broken, call, notion) + sampled,
        "probes": [sights.of(number) for number in numbers],
        "outputs": [call.outputs.name(number) for number in broken.outputs],
    }


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _why_proved(decision: Decision, call: SymbolicCall, notion: Notion) -> str:
    found = call.prover.found
    if decision.method == "enumeration":
        return f"every set of probes is harmless ({found.tuples:,} distinct sets were checked)"
    kernels = (
        f"but in {_counted(found.kernels, 'checked meeting')} under masks" if found.kernels else "anywhere"
    )
    shown = "so the call is PINI" if notion == "pini" else f"which gives {title_of(notion)}"
    return f"no probe sees two share indices {kernels}, {shown}"


def _why_refuted(broken: ProbeSet, call: SymbolicCall, notion: Notion) -> str:
    seen = [_counted(len(broken.probes), "probe")] * bool(broken.probes)
    seen += [_counted(len(broken.outputs), "output share")] * bool(broken.outputs)
    subject = f"what {' and '.join(seen)} {'shows' if len(broken.probes + broken.outputs) == 1 else 'show'}"
    if notion == "probing" or broken.shows_secret:
        secrets = list(dict.fromkeys(map(call.inputs.value_name, broken.shares)))
        return f"{subject} depends on the secret{' ' + secrets[0] if len(secrets) == 1 else ''}"
    if notion == "pini":
        indices = sorted({*call.inputs.records["index"][list(broken.shares)].tolist()})
        needed = f"the share {'index' if len(indices) == 1 else 'indices'} {', '.join(map(str, indices))}"
    else:
        needed = f"the shares {', '.join(sorted(map(call.inputs.name, broken.shares[:8])))}"
    return f"{subject} depends on {needed}, which is more than {title_of(notion)} allows"
