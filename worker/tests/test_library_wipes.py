"""What the functions of an exported KEM leave on the stack and in the FPU."""

from dataclasses import dataclass
from functools import reduce
from hashlib import sha3_256, sha3_512
from itertools import product
from operator import xor

import numpy as np
import pytest

from maskbench.commands.library import write_folder
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_core.sweeps.library import LibraryOptions
from maskbench_core.workloads.kem.workload import KemWorkload
from maskbench_worker.emulator.session import EmulatorSession
from maskbench_worker.library.check import check_library
from maskbench_worker.library.package import export_library

KEMS = [name for name, family in load_catalogue().families.items() if family.kind == "kem"]
#: The frames of the public function, and of the check's driver with its calls of memcpy.
TOP = 192


@dataclass
class Call:
    operation: str
    #: From the deepest point of the call upwards.
    stack: bytes
    shared_key: bytes
    fpu: list[int]


def secrets_of(exchange, family):
    """Those that all schemes have, and the two seeds that each derives."""
    message = exchange.encaps_coins if family.startswith("ml-") else sha3_256(exchange.encaps_coins).digest()
    secret_key, seed = exchange.secret_key, exchange.keygen_coins[:32]
    vector = secret_key[: -len(exchange.public_key) - 64]
    rank = bytes([len(vector) // 384]) * family.startswith("ml-")
    return {
        "coins": exchange.keygen_coins[-64:],
        "message": message,
        "key and coins": sha3_512(message + secret_key[-64:-32]).digest(),
        "noise seed": sha3_512(seed + rank).digest()[32:],
        "secret vector": vector,
    }


def left_over(call, secrets, shares):
    """The secrets of which eight bytes lie on the stack, plain or as masked words."""
    words = np.frombuffer(call.stack, "<u4")
    sums = reduce(xor, (words[share : len(words) - shares + share] for share in range(shares)))
    views = [call.stack, *(sums[first::shares].tobytes() for first in range(shares))]
    pieces = {view[at : at + 8] for view in views for at in range(len(view) - 7)}
    # A Saber secret is so small that some of its pieces are as plain as any.
    return {
        name
        for name, secret in (secrets | {"shared key": call.shared_key}).items()
        if any(
            secret[at : at + 8] in pieces
            for at in range(len(secret) - 7)
            if len(set(secret[at : at + 8])) > 5
        )
    }


@pytest.fixture
def run_library(tmp_path, monkeypatch, require_program):
    calls, exchanges = [], []
    call, exchange = EmulatorSession.call, KemWorkload.exchange

    def recording_call(session, operation, **options):
        measurement = call(session, operation, **options)
        if measurement.stack_bytes > TOP and "check" not in operation:
            [used] = measurement.stacks
            machine = session._booted()
            stack, fpu = machine.read(used.start, len(used)), machine.fpu_registers[:16]
            calls.append(Call(operation, stack, session.read("mb_shared_key"), fpu))
        return measurement

    def recording_exchange(workload, random):
        exchanges.append(exchange(workload, random))
        return exchanges[-1]

    monkeypatch.setattr(EmulatorSession, "call", recording_call)
    monkeypatch.setattr(KemWorkload, "exchange", recording_exchange)

    def run(family, variant, shares, toolchain, opt, masks="hook", edit=None):
        if toolchain == "gcc":
            require_program("arm-none-eabi-gcc")
        bench = {"family": family, "variants": variant, "shares": shares, "toolchain": toolchain, "opt": opt}
        [spec], options = expand(parse_config({"bench": bench})).runs, LibraryOptions(masks=masks)
        files = export_library(spec, options)
        write_folder(tmp_path, {name: text.replace(*edit) if edit else text for name, text in files.items()})
        check_library(tmp_path, spec, options, {})
        assert len({each.operation for each in calls}) == 4
        secrets = [secrets_of(each, family) for each in set(exchanges)]
        found = {(c.operation, name) for c, s in product(calls, secrets) for name in left_over(c, s, shares)}
        return calls, found

    return run


def cases():
    builds = list(product(("gcc", "clang"), ("O0", "O1", "O2", "O3", "Os")))
    yield "ml-kem-512", "tuned", 2, "gcc", "O2", "hook"
    for at, (family, (variant, shares)) in enumerate(
        product(KEMS, [("tuned", 1), ("tuned", 2), ("bc22", 3), ("tuned", 4)])
    ):
        build = builds[(at + at // 4) % len(builds)]
        yield pytest.param(
            family, variant, shares, *build, ("hook", "trng")[at // 4 % 2], marks=pytest.mark.full
        )


@pytest.mark.parametrize(("family", "variant", "shares", "toolchain", "opt", "masks"), list(cases()))
def test_no_secret_stays_on_the_stack(run_library, family, variant, shares, toolchain, opt, masks):
    calls, found = run_library(family, variant, shares, toolchain, opt, masks)

    assert not found
    for call in calls:
        assert not any(call.fpu)
        if shares == 1 or not call.operation.endswith("run"):
            assert not any(call.stack[:-TOP]), call.operation


def test_without_the_wipes_they_do(run_library):
    _, found = run_library(
        "ml-kem-512", "bc22", 2, "gcc", "O2", edit=(b"    bgt 1b\n    mov sp", b"    mov sp")
    )

    assert {
        ("mb_op_run", "shared key"),
        ("mb_op_run", "message"),
        ("mb_op_generate", "noise seed"),
        ("mb_op_encapsulate", "key and coins"),
    } <= found
