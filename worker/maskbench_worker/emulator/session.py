"""Drives our firmware on the emulator, through the mailbox of firmware/runtime/mailbox.h."""

from collections.abc import Sequence
from typing import Self

from maskbench_core.chips.profiles import MAX_BANK_BYTES, Bank, Profile
from maskbench_worker.calls import Measurement
from maskbench_worker.emulator.abi import Reason
from maskbench_worker.emulator.machine import THUMB, Machine
from maskbench_worker.emulator.stops import StackOverflowError
from maskbench_worker.failure import RunFailedError
from maskbench_worker.hosting import Host
from maskbench_worker.image.elf import Image, Symbol
from maskbench_worker.image.footprint import banks_in_use

__all__ = ["EmulatorSession", "StackOverflowError"]

_READY = b"\x00\xbe"  # BKPT 0
_OVERSIZED_STACK_ORIGIN = 0xDE00_0000


class EmulatorSession:
    """After a failed call, the next starts from a rebooted chip with the RAM that the failed one found."""

    def __init__(self, image: Image, profile: Profile, rng: str, max_cycles: int) -> None:
        self._image, self._profile, self._rng, self._max_cycles = image, profile, rng, max_cycles
        self._machine: Machine | None = None
        self._host = Host(image, profile)
        self._resume_at = 0
        self._ram_before_call: dict[int, bytes] = {}

    def __enter__(self) -> Self:
        self._booted()
        return self

    def __exit__(self, *exception: object) -> None:
        self._power_off()

    def write(self, symbol: str, data: bytes) -> None:
        self._booted().write(self._symbol(symbol).address, data)

    def write_at(self, address: int, data: bytes) -> None:
        self._booted().write(address, data)

    def read(self, symbol: str) -> bytes:
        found = self._symbol(symbol)
        return self._booted().read(found.address, found.size)

    def call(
        self, operation_symbol: str, *, seed: int, watched: Sequence[str] = (), profiled: bool = False
    ) -> Measurement:
        machine, entry = self._booted(), self._symbol(operation_symbol).address
        addresses = [self._symbol(name).address for name in watched]
        self.write("mb_mailbox", (entry | THUMB).to_bytes(4, "little"))
        self._ram_before_call = self._save_ram(machine)
        machine.await_call(
            entry, seed=seed, max_cycles=self._max_cycles, watched=addresses, profiled=profiled
        )
        try:
            self._run_to_ready(machine, self._resume_at)
            self._check_heap(machine)
            return self._host.completed(machine.measurement(), machine.read)
        except BaseException:
            self._power_off()
            raise

    def stack_needed(self, operation_symbol: str, seed: int) -> int | None:
        """The call's stack, on one far larger than the chip's. None if it does not return even then."""
        stack = Bank(name="oversized-stack", origin=_OVERSIZED_STACK_ORIGIN, size=MAX_BANK_BYTES)
        roomy = self._profile.model_copy(update={"ram": [*self._profile.ram, stack]})
        entry = self._symbol(operation_symbol).address
        with Machine(self._image, roomy, self._rng) as machine:
            for origin, contents in self._save_ram(self._booted()).items():
                machine.write(origin, contents)
            machine.prepare_direct_call(stack.end)
            machine.set_stack_limit(stack.origin)
            machine.await_call(entry, seed=seed, max_cycles=self._max_cycles)
            if machine.run(entry | THUMB).reason != Reason.RETURNED:
                return None
            return machine.measurement().stack_bytes

    def _symbol(self, name: str) -> Symbol:
        if name not in self._image.symbols:
            raise RunFailedError("build_failed", f"the image has no symbol {name!r}")
        return self._image.symbols[name]

    def _save_ram(self, machine: Machine) -> dict[int, bytes]:
        banks = banks_in_use(self._image, self._profile)
        return {bank.origin: machine.read(bank.origin, bank.size) for bank in banks}

    def _booted(self) -> Machine:
        if self._machine is not None:
            return self._machine
        machine = self._machine = Machine(self._image, self._profile, self._rng)
        try:
            machine.set_stack_limit(self._symbol("mb_stack_limit").address)
            self._run_to_ready(machine, machine.reset(self._profile.flash.origin))
        except BaseException:
            self._power_off()
            raise
        for origin, contents in self._ram_before_call.items():
            machine.write(origin, contents)
        return machine

    def _run_to_ready(self, machine: Machine, pc: int) -> None:
        stop = machine.run(pc)
        is_ready = stop.reason == Reason.BREAKPOINT and machine.read(stop.pc, len(_READY)) == _READY
        resume_at = (stop.pc + len(_READY)) | THUMB
        # The measured code may hold a BKPT 0 of its own.
        if not is_ready or self._resume_at not in (0, resume_at):
            self._check_heap(machine)
            raise self._host.explained(machine.failure(stop), machine.read)
        self._resume_at = resume_at

    def _check_heap(self, machine: Machine) -> None:
        if self._host.has_heap:
            self._host.check_heap_against(machine.call_stack(), machine.read)

    def _power_off(self) -> None:
        if self._machine is not None:
            self._machine.close()
            self._machine = None
