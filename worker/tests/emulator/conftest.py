import pytest

from maskbench_core.chips.profiles import load_profile
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_worker.emulator.abi import Reason
from maskbench_worker.emulator.machine import THUMB, Machine
from maskbench_worker.execute import execute
from maskbench_worker.image.elf import Image


@pytest.fixture(scope="session")
def assemble(link_elf):
    """An image with one function for each keyword."""

    def build(**functions):
        parts = (
            f".balign 4\n.global {name}\n.type {name}, %function\n{name}:\n{body}\n"
            f".size {name}, . - {name}\n.ltorg"
            for name, body in functions.items()
        )
        return Image.load(link_elf("\n".join(parts)))

    return build


@pytest.fixture(scope="session")
def call_on():
    """Calls a function directly, with a profile."""

    def call(machine, name="f", *, seed=1, max_cycles=10**8, watched=(), profiled=True):
        symbols, stack = machine.image.symbols, machine.profile.stack_bank
        machine.prepare_direct_call(stack.end)
        machine.set_stack_limit(stack.end - 4096)
        addresses = [symbols[each].address for each in watched]
        entry = symbols[name].address
        machine.await_call(entry, seed=seed, max_cycles=max_cycles, watched=addresses, profiled=profiled)
        stop = machine.run(entry | THUMB)
        if stop.reason != Reason.RETURNED:
            raise machine.failure(stop)
        return machine.measurement()

    return call


@pytest.fixture(scope="session")
def measure(call_on):
    """Calls a function on a fresh chip, both predicted and stepped, which must agree."""

    def run(image, name="f", *, profile="stm32l4r5", rng="trng", **options):
        chip = load_profile(profile) if isinstance(profile, str) else profile
        with Machine(image, chip, rng) as predicting, Machine(image, chip, rng) as stepping:
            stepping.set_plain(True)
            predicted, stepped = call_on(predicting, name, **options), call_on(stepping, name, **options)
        assert predicted == stepped
        assert predicted.profile == stepped.profile
        return predicted

    return run


@pytest.fixture(scope="session")
def run_elf():
    """The outcome of a `[[bench]]` with this `elf`."""

    def run(elf, **bench):
        sweep = expand(parse_config({"bench": {"elf": "image.elf", **bench}, "files": {"image.elf": elf}}))
        return execute(sweep.runs[0], sweep.blobs)

    return run
