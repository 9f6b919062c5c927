"""The prover against exhaustive enumeration, on random programs."""

import struct
from collections import Counter
from random import Random

import numpy as np
import pytest

from maskbench_core.analyses.leakage.report import MODELS
from maskbench_core.analyses.proof.report import NOTIONS
from maskbench_core.analyses.secrets import Secret
from maskbench_core.workloads import dealing
from maskbench_worker.analyses.proof import abi, deciding
from maskbench_worker.analyses.proof.call import SymbolicCall
from maskbench_worker.analyses.proof.giving_up import GaveUpError
from maskbench_worker.analyses.proof.prover import Prover
from maskbench_worker.analyses.proof.shares import ShareTable
from worker.tests.proof.enumeration import Enumeration, ranks
from worker.tests.proof.programs import INPUTS, OUTPUT, encoded, random_program
from worker.tests.random_instructions import FLASH, RAM, RAM_BYTES, start_of

GENERATOR, RETURN = 0x50060800, b"\x70\x47"


def table(program, words):
    secrets = [Secret(symbol=str(word), masking=program.masking, modulus=program.modulus) for word in words]
    dealt = dealing.of_own_code(secrets, program.shares)
    return dealt, ShareTable(dealt.parts, lambda name, size: RAM + 4 * int(name) + np.arange(size))


def assembled(program):
    code, notes = b"", []
    for step in program.steps:
        if step.op.upper() in abi.NoteKind.__members__:
            notes.append((FLASH + len(code), abi.NoteKind[step.op.upper()], step.m, abi.NO_REGISTER, 0))
        code += b"".join(struct.pack("<2H", word >> 16, word & 0xFFFF) for word in encoded(step))
    return code + RETURN, np.array(notes, abi.NOTE)


def decide(program, notion, order, models):
    """The decision, with the probes of a refutation as the enumeration names them."""
    secrets, inputs = table(program, INPUTS[: program.inputs])
    outputs = table(program, [OUTPUT] * (notion != "probing"))[1]
    drawn, ram = secrets.fixed_pair("drawn", 1)[0], np.zeros(RAM_BYTES // 4, np.uint32)
    ram[(inputs.records["address"] - RAM) // 4] = inputs.words_in(
        secrets.deal(drawn, np.random.default_rng(1))
    )[:, 0]
    code, notes = assembled(program)
    start = start_of(code, ram.tobytes())
    with Prover(start, program.shares) as prover:
        prover.deal(inputs.records), prover.note(notes)
        chosen = sum(1 << MODELS.index(model) for model in models)
        prover.run(abi.Call((RAM, GENERATOR, *start.registers[2:]), FLASH, chosen, seed=1, max_steps=10_000))
        prover.keep_outputs(outputs.records)
        try:
            decision = deciding.Decider(
                SymbolicCall(prover, secrets, inputs, outputs, drawn, 1), notion, order, 10
            ).decide()
        except GaveUpError:
            return deciding.Decision("unknown"), []
        probes = [list(each.probes) for each in decision.sets[:1]]
        origins = prover.listed("origins", prover.listed("probes", probes[0])["origin"]) if probes else []
    return decision, [
        ((each["address"] - FLASH) // 4, MODELS[each["model"]], each["part"]) for each in origins
    ]


def compared(seeds, most_shares, most_bits):
    """Counts the outcomes by method, and `wrong` for each that the enumeration contradicts."""
    tally = Counter()
    for seed in seeds:
        random = Random(seed)
        program = random_program(random, most_shares, most_bits)
        has_public = any(step.op == "public" for step in program.steps)
        notion = "probing" if has_public else random.choice([*NOTIONS, "pini"])
        order = random.choice([program.shares - 1] * 3 + [random.randrange(1, program.shares)])
        models = random.choice([MODELS, MODELS, ["value"], random.sample(MODELS, 3)])
        decision, places = decide(program, notion, order, models)
        truth, is_right = Enumeration(program, models), True
        if decision.outcome == "proved":
            is_right = truth.holds(notion, order)
        elif decision.outcome == "refuted":
            probes, outputs = [ranks(*truth.probes[place]) for place in places], decision.sets[0].outputs
            is_right = len(probes) + len(outputs) <= order and truth.breaks(notion, probes, outputs)
        tally[(decision.outcome, decision.method) if is_right else ("wrong", seed)] += 1
    return tally


def wrong_among(tally):
    return [seed for outcome, seed in tally if outcome == "wrong"]


def test_no_outcome_contradicts_the_enumeration():
    tally = compared(range(150), most_shares=3, most_bits=10)

    assert not wrong_among(tally)
    assert (
        min(tally["proved", "composition"], tally["proved", "enumeration"], tally["refuted", "enumeration"])
        >= 10
    )
    assert tally["unknown", None] < 15


@pytest.mark.full
@pytest.mark.parametrize(
    ("first", "count", "shares", "bits"), [(1000, 4000, 2, 13), (10_000, 1500, 3, 12), (20_000, 200, 4, 11)]
)
def test_no_outcome_contradicts_the_enumeration_in_a_long_campaign(first, count, shares, bits):
    tally = compared(range(first, first + count), shares, bits)

    assert not wrong_among(tally)
    assert tally["refuted", "sampling"]


def test_a_prover_that_overlooks_a_fault_of_composition_is_caught(monkeypatch):
    compose = deciding.Decider._compose
    monkeypatch.setattr(deciding.Decider, "_compose", lambda self: compose(self) and None)

    assert wrong_among(compared(range(20), most_shares=2, most_bits=8))


def test_a_prover_that_takes_a_suspect_for_a_leak_is_caught(monkeypatch):
    def hasty(self, suspects):
        return deciding.Decision("refuted", "sampling", suspects[:1]) if suspects else None

    monkeypatch.setattr(deciding.Decider, "_search", hasty)

    assert wrong_among(compared(range(40), most_shares=2, most_bits=8))
