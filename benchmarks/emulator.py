"""The emulator with its cycle model, against stock Unicorn with no hooks on the same image."""

import time
from collections.abc import Callable
from random import Random
from typing import Any

import psutil
from unicorn import UC_ARCH_ARM, UC_MODE_THUMB, Uc, arm_const

from benchmarks.report import figure
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.chips.profiles import PAGE_BYTES, load_profile
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_core.workloads.workload import Trial
from maskbench_worker.build.builder import Builder
from maskbench_worker.build.toolchain import select_toolchain
from maskbench_worker.emulator.session import EmulatorSession
from maskbench_worker.image.elf import Image
from maskbench_worker.subjects.variant import subject_of

_PROFILE = "stm32l4r5"
_LONG_HASH = {"operation": "shake256", "input_bytes": 512, "output_bytes": 512}
_WORKLOADS: dict[str, dict[str, Any]] = {
    "tuned A2B": {"family": "a2b", "variants": "tuned", "params": {"batch": 4096}},
    "bc22-bitsliced A2B": {"family": "a2b", "variants": "bc22-bitsliced", "params": {"batch": 4096}},
    "SHAKE256": {"family": "keccak", "variants": "bitsliced", "params": _LONG_HASH},
    "ML-KEM-768 bc22": {"family": "ml-kem-768", "variants": "bc22"},
}
_SHARES = 3
_REPEATS = 7
_MAX_CYCLES = 10**10
_RNG_BASE = 0x5006_0800
#: CR, then an SR that always says ready, then a DR that rejection sampling accepts.
_READY_RNG = b"".join(word.to_bytes(4, "little") for word in (4, 1, 0x0123_0456))


def _build(bench: dict[str, Any]) -> tuple[Image, Trial]:
    (spec,) = expand(parse_config({"bench": {**bench, "shares": _SHARES, "profile": _PROFILE}})).runs
    with subject_of(spec, {}, load_catalogue(), load_profile(_PROFILE)) as subject:
        firmware = Builder(select_toolchain(None)).build(subject.plan)
        return Image.load(firmware.elf), subject.workload.measured(Random(1))


def _stock_call(image: Image, trial: Trial) -> Callable[[], object]:
    """Its RNG is plain memory that is always ready, so it never polls twice and pays for no call-back."""
    profile, engine = load_profile(_PROFILE), Uc(UC_ARCH_ARM, UC_MODE_THUMB)
    engine.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
    for bank in profile.banks:
        engine.mem_map(bank.origin, bank.size)
    engine.mem_map(_RNG_BASE, PAGE_BYTES)
    engine.mem_write(_RNG_BASE, _READY_RNG)
    for segment in image.segments:
        engine.mem_write(segment.address, segment.data)
    for symbol, data in trial.inputs.items():
        engine.mem_write(image.symbols[symbol].address, data)
    end = profile.flash.end - PAGE_BYTES

    def call() -> None:
        engine.reg_write(arm_const.UC_ARM_REG_SP, profile.stack_bank.end)
        engine.reg_write(arm_const.UC_ARM_REG_LR, end | 1)
        engine.emu_start(image.symbols[trial.operation].address | 1, end)
        assert engine.reg_read(arm_const.UC_ARM_REG_PC) == end

    return call


def _best_seconds(*calls: Callable[[], object]) -> list[float]:
    """CPU time, in turns, so that other work on the machine hits all alike."""
    best = [float("inf")] * len(calls)
    for _ in range(_REPEATS):
        for position, call in enumerate(calls):
            started = time.process_time()
            call()
            best[position] = min(best[position], time.process_time() - started)
    return best


def _compare(name: str, image: Image, trial: Trial) -> None:
    with EmulatorSession(image, load_profile(_PROFILE), "trng", _MAX_CYCLES) as session:
        for symbol, data in trial.inputs.items():
            session.write(symbol, data)
        cycles = session.call(trial.operation, seed=1).cycles
        stock, modelled, profiled = _best_seconds(
            _stock_call(image, trial),
            lambda: session.call(trial.operation, seed=1),
            lambda: session.call(trial.operation, seed=1, profiled=True),
        )
    rate = f"{cycles / modelled / 1e6:.0f} million cycles a second"
    figure(f"{name}: speed over stock Unicorn", stock / modelled, "times", at_least=2, beside=rate)
    figure(f"{name}: profiled over plain", profiled / modelled, "times", at_most=2)


def _megabytes_after_profiling(batch: int) -> tuple[float, int]:
    image, trial = _build({"family": "a2b", "variants": "cgmz22-table", "params": {"batch": batch}})
    with EmulatorSession(image, load_profile(_PROFILE), "trng", _MAX_CYCLES) as session:
        measurement = session.call(trial.operation, seed=1, profiled=True)
        assert measurement.profile
        return psutil.Process().memory_info().rss / 1e6, measurement.cycles


def main() -> None:
    for name, bench in _WORKLOADS.items():
        if bench["family"] in load_catalogue().families:
            _compare(name, *_build(bench))
    _megabytes_after_profiling(4096)  # so that the allocator has settled
    (short, few), (long, many) = _megabytes_after_profiling(32), _megabytes_after_profiling(4096)
    beside = f"{short:.0f} MB after {few:,} cycles"
    figure(
        f"Memory added by profiling {many // few} times as long", long - short, "MB", at_most=1, beside=beside
    )


if __name__ == "__main__":
    main()
