"""The emulator with what its debugger.c adds, and with peripherals that are as strict as silicon's."""

import ctypes

from maskbench_core.chips.profiles import Profile
from maskbench_worker.emulator import abi
from maskbench_worker.emulator.chip import Chip
from maskbench_worker.emulator.machine import Machine
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.elf import Image
from maskbench_worker.targets.board.virtual.flash import flash_controller

_RNG = 0x5006_0800
_MPU_CTRL, _MPU_RBAR, _MPU_RASR = 0xE000_ED94, 0xE000_ED9C, 0xE000_EDA0
_MPU_ACCESS_BITS = 7 << 24
_HSE_READY, _HSE_BYPASS = 1 << 17, 1 << 18


class BusError(Exception):
    """Nothing answers at this address."""


class _StrictChip(Chip):
    def __init__(self, profile: Profile, machine: "DebuggedMachine", faults: frozenset[str]) -> None:
        super().__init__(profile, machine)
        self._faults, self._debugged = faults, machine
        self._rcc = next((base for base, name in self._platform.names.items() if name == "RCC"), None)
        self.flash = flash_controller(profile, machine, faults)
        self.has_seed_error = False

    def read(self, address: int, size: int) -> int:
        if self.flash and self.flash.has(address):
            return self.flash.read(address)
        # Silicon lets firmware poll for ever.
        self._polls = 0
        value = super().read(address, size)
        if address == self._rcc and not self._has_external_clock(value):
            value &= ~_HSE_READY
        return value

    def write(self, address: int, size: int, value: int) -> None:
        if self.flash and self.flash.has(address):
            self.flash.write(address, value)
        elif self._profile.bank_at(address) is self._profile.flash:
            if not self.flash:
                raise BusError(address)
            self.flash.announce_store(address, size)
        else:
            super().write(address, size, value)
            self.supply_rng()

    def _has_external_clock(self, control: int) -> bool:
        # A crystal does not swing with its oscillator bypassed.
        is_dead = bool(control & _HSE_BYPASS) and not self._profile.hse_bypass
        return bool(self._profile.hse_hz) and "no-clock" not in self._faults and not is_dead

    def _guards_rng(self) -> bool:
        """Of the MPU, only the region that was last set counts."""
        control, base, attributes = (self._registers.get(at, 0) for at in (_MPU_CTRL, _MPU_RBAR, _MPU_RASR))
        size = 2 << (attributes >> 1 & 31)
        covers = _RNG // size == base // size
        return bool(control & attributes & 1) and covers and not attributes & _MPU_ACCESS_BITS

    def supply_rng(self) -> None:
        clocks = self._platform.rng_clocks
        bus, own = clocks(self._registers, self._profile.hse_hz) if clocks else (False, False)
        glitched = bus and "rng-glitch" in self._faults
        self._debugged.set_rng(abi.RngConditions(bus, own, self.has_seed_error, glitched, self._guards_rng()))


class DebuggedMachine(Machine):
    chip: _StrictChip

    def __init__(self, profile: Profile, faults: frozenset[str]) -> None:
        self._faults = faults
        super().__init__(
            Image(None, [], []), profile, "zero" if "stuck-rng" in faults else "trng", strict_rng=False
        )
        self._native.mb_make_flash_programmable(self._open)
        if "stuck-counter" in faults:
            self._native.mb_break_counter(self._open)
        self.chip.follow_firmware()
        self.chip.supply_rng()

    def _make_chip(self) -> _StrictChip:
        return _StrictChip(self.profile, self, self._faults)

    def write_over_code(self, address: int, data: bytes) -> None:
        self.write(address, data)
        self._native.mb_forget_code(self._open, address, len(data))

    def access(self, address: int, size: int, value: int | None) -> int:
        """A register, as the debugger reaches it. Writes it unless `value` is None."""
        word = ctypes.c_uint32(value or 0)
        if self._native.mb_access(self._open, address, value is not None, word):
            return word.value
        try:
            if value is None:
                return self.chip.read(address, size)
            self.chip.write(address, size, value)
        except RunFailedError:
            raise BusError(address) from None
        return value

    def access_register(self, number: int, value: int | None) -> int:
        word = ctypes.c_uint32(value or 0)
        self._native.mb_access_register(self._open, number, value is not None, word)
        return word.value

    def set_rng(self, conditions: abi.RngConditions) -> None:
        self._native.mb_set_rng_conditions(self._open, conditions)

    def break_rng(self) -> None:
        self.chip.has_seed_error = True
        self.chip.supply_rng()

    def rest_rng(self, seed: int | None) -> None:
        self._native.mb_rest_rng(self._open, None if seed is None else ctypes.c_uint64(seed))

    def pass_time(self, cycles: int) -> None:
        self._native.mb_pass_time(self._open, cycles)

    def enter_fault(self, pc: int, status: int, address: int) -> int:
        """The handler, or 0 if the core locks up."""
        return int(self._native.mb_enter_fault(self._open, pc, status, address))

    def run_for(self, pc: int, cycles: int) -> abi.Stop:
        stop = abi.Stop.from_buffer_copy(self._native.mb_run(self._open, pc, cycles).contents)
        if self.chip.flash:
            self.chip.flash.settle_store()
        error, self._error = self._error, None
        if error and not isinstance(error, BusError | RunFailedError):
            raise error
        return stop
