"""The tracer against Unicorn, on random encodings with random and extreme operands."""

from collections import Counter

import numpy as np
import pytest

from maskbench_worker.analyses.leakage import abi
from maskbench_worker.analyses.leakage.tracer import Tracer
from worker.tests.random_instructions import FLASH, RAM, RAM_BYTES, cases, start_of


def in_tracer(code, ram, portable):
    start = start_of(code)
    with Tracer(start, portable) as tracer:
        tracer.write(RAM, ram)
        call = abi.Call(tuple(start.registers), entry=FLASH, max_steps=1000)
        ending = tracer.run(call, np.zeros(abi.LANES, np.uint64), abi.Recording()).ending
        return abi.Ending(ending), tracer.read(RAM, RAM_BYTES).view(np.uint32)


@pytest.mark.parametrize("portable", [False, pytest.param(True, marks=pytest.mark.full)])
def test_every_instruction_does_what_unicorn_does(full_sweep, portable):
    agreed, wrong = Counter(), []
    for text, code, ram, lanes, expected in cases(20_000 if full_sweep and not portable else 1000):
        ending, actual = in_tracer(code, ram, portable)
        if ending == abi.Ending.RETURNED and np.array_equal(actual[lanes], expected):
            agreed[text.split()[0].removesuffix(".w")] += 1
        else:
            wrong.append(f"{text}: {ending.name}")
    assert not wrong
    assert len(agreed) > 150
    assert {"smlad", "uadd8", "umaal", "pkhtb", "ldrd", "vldr", "sel", "rbit", "udiv"} <= set(agreed)
