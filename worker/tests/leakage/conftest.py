"""Leakage tests of small programs, whose secret is `uint32_t x[NSHARES][1]`."""

import io

import numpy as np
import pytest

from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_worker.execute import execute
from worker.tests.cross_check import assert_no_proof_of_a_leak

#: r0 points at the shares and r1 at the generator, r4 and r5 are public, and r2, r3, r6 and r7 are free.
ASSEMBLY = """#include "maskbench.inc"
    .bss
    .balign 4
    .global x
x:  .space 64
function probed
    push {{r4-r7}}
    ldr r0, =x
    load_constant r1, MB_RNG_BASE
    movs r4, #0
    movs r5, #0
{body}
    movs r0, #0
    pop {{r4-r7}}
    bx lr
end_function probed
"""
C_PRELUDE = "#include <maskbench.h>\nuint32_t x[NSHARES][1];\nvolatile uint32_t out[256];\n"


class Probed:
    def __init__(self, name, text, leakage, bench):
        secrets = [{"symbol": "x", "modulus": bench.pop("modulus", None)}]
        bench = {"function": "probed", "sources": name, "shares": 2, "secrets": secrets} | bench
        config = {"bench": bench | {"leakage": {"traces": 1000} | leakage}, "files": {name: text.encode()}}
        sweep = expand(parse_config(config))
        outcome = execute(sweep.runs[0], sweep.blobs)
        self.result, self.artifacts, self._lines = outcome.result, outcome.artifacts, text.splitlines()
        self.verdict, self.report = self.result.verdict, self.result.leakage
        assert_no_proof_of_a_leak(sweep.runs[0], sweep.blobs, self.result)

    def source_of(self, place):
        return self._lines[place.line - 1].strip()

    @property
    def exported(self):
        return np.load(io.BytesIO(self.artifacts["traces.npz"]))


@pytest.fixture(scope="session")
def probe_assembly():
    """`body` has a semicolon after each instruction."""

    def probe(body, bench=None, **leakage):
        return Probed("probed.S", ASSEMBLY.format(body=body.replace(";", "\n")), leakage, dict(bench or {}))

    return probe


@pytest.fixture(scope="session")
def probe_c():
    def probe(source, bench=None, **leakage):
        return Probed("probed.c", C_PRELUDE + source, leakage, dict(bench or {}))

    return probe
