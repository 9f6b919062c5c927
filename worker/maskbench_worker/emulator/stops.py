"""Says why a run ended without a number, and where."""

from typing import Protocol

from maskbench_core.chips.profiles import Profile
from maskbench_worker.emulator.abi import Reason, Stop
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.elf import Image

_FIRST_WIDE_OPCODE = 0xE800

ARM_CODE = "ARM code, which a Cortex-M4 cannot run; compile and link with -mcpu=cortex-m4 -mthumb"

_TIMEOUTS = {
    Reason.IDLE: "endless loop",
    Reason.ENDLESS: "endless loop: nothing can make it leave",
    Reason.SLEEP: "sleeps (WFI) with no interrupt to wake it",
    Reason.CYCLE_LIMIT: "still running after the limit of {limit:,} cycles (max_cycles)",
}
_FAULTS = {
    Reason.BREAKPOINT: "stopped at a breakpoint (BKPT)",
    Reason.RETURNED: "jump to {address:#010x}, where there is no code",
    Reason.WILD_LOAD: "load from {address:#010x}, where {chip} has no memory",
    Reason.WILD_STORE: "store to {address:#010x}, where {chip} has no memory",
    Reason.FLASH_STORE: "store to {address:#010x}, which is flash and read-only",
    Reason.WILD_JUMP: "jump to {address:#010x}, where {chip} has no executable memory",
    Reason.ARM_STATE: "jump to {address:#010x} without the Thumb bit set",
    Reason.MISALIGNED: "misaligned access to {address:#010x}, by an instruction that needs alignment",
    Reason.FPU_DISABLED: "FPU instruction while the FPU is disabled (see CPACR)",
    Reason.RNG_NOT_READY: "read the RNG's data register before a word was ready",
    Reason.SUPERVISOR_CALL: "SVC is not modelled (SysTick is the only exception that is)",
    Reason.ENGINE: "Unicorn stopped with code {detail}",
}


class Stopped(Protocol):
    image: Image
    profile: Profile
    stack_limit: int

    def read(self, address: int, size: int) -> bytes: ...


class StackOverflowError(RunFailedError):
    def __init__(self, message: str, available: int) -> None:
        super().__init__("fault", message)
        #: Bytes of stack that the call had.
        self.available = available


def register_names(bits: int) -> str:
    names = [*(f"r{number}" for number in range(13)), "sp", "lr", "pc", *(f"s{n}" for n in range(32))]
    return ", ".join(name for position, name in enumerate(names) if bits >> position & 1)


def _undefined(machine: Stopped, pc: int) -> str:
    halfwords = [int.from_bytes(machine.read(pc, 2), "little")]
    if halfwords[0] >= _FIRST_WIDE_OPCODE and machine.profile.window_at(pc + 2):
        halfwords.append(int.from_bytes(machine.read(pc + 2, 2), "little"))
    if set(halfwords) == {0xFFFF}:
        return "ran into erased flash"
    code = " ".join(f"{halfword:04x}" for halfword in halfwords)
    return f"undefined instruction {code} (a Cortex-M4 has ARMv7E-M and a single-precision FPU)"


def failure_of(stop: Stop, machine: Stopped, entry_sp: int, limit: int) -> RunFailedError:
    reason, image = Reason(stop.reason), machine.image
    where = f"in {image.locate(stop.pc)}" + (", inside the SysTick handler" if stop.in_handler else "")
    if reason is Reason.CLOBBERED:
        function, registers = image.name_at(stop.address), register_names(stop.detail)
        return RunFailedError(
            "abi_violation", f"{function} did not preserve {registers}; it returned {where}"
        )
    if reason is Reason.STACK_OVERFLOW:
        if not 0 < (available := entry_sp - machine.stack_limit) < entry_sp:
            return RunFailedError("fault", f"stack overflow to {stop.address:#010x}, {where}")
        return StackOverflowError(f"stack overflow: {available:,} bytes were not enough, {where}", available)
    cause = _undefined(machine, stop.pc) if reason is Reason.UNDEFINED else (_TIMEOUTS | _FAULTS)[reason]
    cause = cause.format(address=stop.address, detail=stop.detail, chip=machine.profile.name, limit=limit)
    if reason is Reason.ARM_STATE and image.is_arm_code(stop.address):
        cause = f"jump to {image.name_at(stop.address)}: it is {ARM_CODE}"
    return RunFailedError("timeout" if reason in _TIMEOUTS else "fault", f"{cause}, {where}")
