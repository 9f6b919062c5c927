"""The prover's graph against Unicorn: one run on symbols must give the results for all other operands too."""

import re
from collections import Counter

import numpy as np

from maskbench_worker.analyses.proof import abi
from maskbench_worker.analyses.proof.prover import EndedError, Prover
from worker.tests.random_instructions import FLASH, NAMES, RAM, cases, start_of

#: The registers, then the words that an access may reach.
WORDS = np.array([*range(64), *range(0x280, 0x580)])
#: Some bits are the same in every lane, so that the prover's knowledge of constant bits is tested too.
VARYING = [*[0xFFFFFFFF] * 6, 0, 1, 0xFF, 0xFF00, 0xFFFF, 0x80000000, 0x0F0F0F0F, 0x7FFFFFFE]


def is_access(text):
    return bool(re.match(r"v?(ld|st)|pl", text))


def with_constant_bits(ram, text, generator):
    varying = np.zeros(ram.shape[1], np.uint32)
    words = WORDS if is_access(text) else WORDS[:64]
    varying[words] = generator.choice(VARYING, len(words))
    steering = re.findall(r"\b(?:r\d|sb|sl|fp|ip)\b", re.sub(r"^[^{]*\[|\{.*", "", text))
    if is_access(text) or "div" in text:
        varying[[NAMES[name] for name in steering]] = 0
    return ram & varying | ram[0] & ~varying


def in_prover(code, ram):
    varying = np.bitwise_or.reduce(ram ^ ram[0])
    shares, outputs = np.zeros(np.count_nonzero(varying), abi.SHARE), np.zeros(len(WORDS), abi.SHARE)
    shares["address"], shares["varying"] = RAM + 4 * np.flatnonzero(varying), varying[varying != 0]
    outputs["address"] = RAM + 4 * WORDS
    shares["bytes"] = outputs["bytes"] = 4
    start = start_of(code, ram[0].tobytes())
    with Prover(start, 2) as prover:
        prover.deal(shares)
        prover.run(abi.Call(tuple(start.registers), FLASH, models=127, max_steps=1000))
        prover.keep_outputs(outputs)
        words, taken_along = (
            prover.listed("outputs")["word"],
            prover.read(RAM, 4 * WORDS[-1] + 4)[0].view("<u4"),
        )
        sampled = prover.sample(words, ram.T[varying != 0], seed=0)
    assert np.array_equal(sampled[words != 0, 0], taken_along[WORDS][words != 0])
    return np.where(words[:, None] != 0, sampled, taken_along[WORDS, None]).T


def test_every_instruction_does_what_unicorn_does(full_sweep):
    agreed, wrong = Counter(), []
    for text, code, ram, lanes, expected in cases(20_000 if full_sweep else 400, with_constant_bits):
        try:
            actual = in_prover(code, ram)
        except EndedError as ended:
            if ended.ending != abi.Ending.VARYING_CONDITION or "['bf" not in text:
                wrong.append(f"{text}: {ended.ending.name}")
            continue
        if np.array_equal(actual[lanes], np.array(expected)[:, WORDS]):
            agreed[text.split()[0].removesuffix(".w")] += 1
        else:
            wrong.append(text)
    assert not wrong
    assert len(agreed) > 100
    assert {"smlad", "umaal", "pkhtb", "ldrd", "rbit"} <= set(agreed)
