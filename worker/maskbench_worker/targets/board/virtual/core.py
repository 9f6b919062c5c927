"""The virtual chip's core and memories: the emulator, made to fault as silicon does."""

from contextlib import suppress

from unicorn import arm_const

from maskbench_core.chips.profiles import Profile
from maskbench_worker.emulator.abi import Reason, Stop
from maskbench_worker.emulator.machine import THUMB
from maskbench_worker.emulator.signature import SIGNATURES
from maskbench_worker.targets.board.virtual.machine import BusError, DebuggedMachine
from maskbench_worker.targets.board.virtual.options import Options

__all__ = ["BusError", "Core"]

_SLICE_CYCLES = 8_000_000
_LOCKUP_ADDRESS = 0xFFFF_FFFE
#: DCRSR's numbers.
_PC, _FIRST_FPU_REGISTER = 15, 64
_SPECIAL_REGISTERS = {
    16: arm_const.UC_ARM_REG_XPSR,
    17: arm_const.UC_ARM_REG_MSP,
    18: arm_const.UC_ARM_REG_PSP,
    33: arm_const.UC_ARM_REG_FPSCR,
}
_PRECISE_BUS_ERROR = 0x8200
#: The bits of CFSR. Whatever else stops the emulator leaves silicon running.
_FAULTS = {
    Reason.WILD_LOAD: _PRECISE_BUS_ERROR,
    Reason.WILD_STORE: _PRECISE_BUS_ERROR,
    Reason.FLASH_STORE: _PRECISE_BUS_ERROR,
    Reason.STACK_OVERFLOW: _PRECISE_BUS_ERROR,
    Reason.PERIPHERAL: _PRECISE_BUS_ERROR,
    Reason.WILD_JUMP: 1 << 8,
    Reason.RETURNED: 1 << 0,
    Reason.UNDEFINED: 1 << 16,
    Reason.ENGINE: 1 << 16,
    Reason.ARM_STATE: 1 << 17,
    Reason.FPU_DISABLED: 1 << 19,
    Reason.MISALIGNED: 1 << 24,
    Reason.SUPERVISOR_CALL: 0,
}
_FAULTS_AT_THE_TARGET = (Reason.WILD_JUMP, Reason.RETURNED, Reason.ARM_STATE)


def _with_system_memory(profile: Profile) -> Profile:
    if (signature := SIGNATURES.get(profile.platform)) is None:
        return profile
    return profile.model_copy(update={"ram": [*profile.ram, signature.bank]})


class Core:
    def __init__(self, options: Options) -> None:
        self._faults, self._profile = options.faults, _with_system_memory(options.profile)
        self._machine = self._power_on()
        self._non_volatile = [self._profile.flash]
        if signature := SIGNATURES.get(self._profile.platform):
            self._machine.write(signature.bank.origin, signature.contents(self._profile))
            self._non_volatile.append(signature.bank)
        self._start()

    def _power_on(self) -> DebuggedMachine:
        return DebuggedMachine(self._profile, self._faults)

    def _start(self) -> None:
        self._pc = self._machine.reset(self._profile.flash.origin)
        self.is_locked_up = self._is_spinning = False
        self._seed: int | None = None

    def reset(self) -> None:
        """All but the memories start afresh."""
        with self._machine as before:
            self._machine = self._power_on()
            for bank in self._profile.banks:
                self._machine.write(bank.origin, before.read(bank.origin, bank.size))
        self._start()

    def has_memory_at(self, address: int) -> bool:
        return self._profile.bank_at(address) is not None

    def is_non_volatile(self, address: int) -> bool:
        return self._profile.bank_at(address) in self._non_volatile

    def _check_range(self, address: int, size: int) -> None:
        if not self.has_memory_at(address + size - 1):
            raise BusError(address)

    def read_memory(self, address: int, size: int) -> bytes:
        self._check_range(address, size)
        return self._machine.read(address, size)

    def write_memory(self, address: int, data: bytes, *, into_flash: bool) -> None:
        self._check_range(address, len(data))
        if self.is_non_volatile(address) and not into_flash:
            raise BusError(address)
        self._machine.write_over_code(address, data)

    def read_register(self, address: int, size: int) -> int:
        return self._machine.access(address, size, None)

    def write_register(self, address: int, size: int, value: int) -> None:
        self._machine.access(address, size, value)

    def access_core_register(self, number: int, value: int | None) -> int:
        """Writes it unless `value` is None, and returns it."""
        if number in _SPECIAL_REGISTERS:
            return self._machine.access_register(_SPECIAL_REGISTERS[number], value)
        if number == _PC:
            if value is not None:
                self._pc, self.is_locked_up, self._is_spinning = value | THUMB, False, False
            return self._pc & ~THUMB
        is_fpu = number >= _FIRST_FPU_REGISTER
        file = self._machine.fpu_registers if is_fpu else self._machine.registers
        index = number - _FIRST_FPU_REGISTER * is_fpu
        with suppress(IndexError):
            if value is not None:
                file[index] = value
            return int(file[index])
        return 0

    def seed_rng(self, seed: int) -> None:
        self._seed = seed
        if "rng-error" in self._faults:
            self._machine.break_rng()

    def wake(self) -> None:
        """The RNG has worked on while the core was halted."""
        self._machine.rest_rng(self._seed)
        self._seed = None

    def run_a_slice(self) -> bool:
        """Whether it has come to a breakpoint."""
        if self.is_locked_up:
            return False
        if self._is_spinning:
            self._machine.pass_time(_SLICE_CYCLES)
            return False
        stop = self._machine.run_for(self._pc, _SLICE_CYCLES)
        self._pc = stop.pc | THUMB
        if stop.reason in _FAULTS:
            self._take_fault(stop)
        self._is_spinning = stop.reason in (Reason.IDLE, Reason.ENDLESS, Reason.SLEEP)
        return bool(stop.reason == Reason.BREAKPOINT)

    def _take_fault(self, stop: Stop) -> None:
        pc = stop.address if stop.reason in _FAULTS_AT_THE_TARGET else stop.pc
        handler = self._machine.enter_fault(pc, _FAULTS[Reason(stop.reason)], stop.address)
        self._pc, self.is_locked_up = handler or _LOCKUP_ADDRESS, not handler
