"""Says why a chip stopped, or did not."""

from maskbench_core.chips.boards import BoardError
from maskbench_core.chips.profiles import Profile, load_profile, profile_names
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.elf import Image
from maskbench_worker.targets.board import mailbox
from maskbench_worker.targets.board.chips import wiring_of
from maskbench_worker.targets.board.mailbox import Mailbox

RNG_STATUS = 0x5006_0804
_RNG_SEED_ERROR, _RNG_CLOCK_ERROR = 0x44, 0x22
_MMFAR_OR_BFAR_VALID = 0x8080
#: By bit of CFSR.
_FAULTS = {
    0: "jump to memory that cannot be executed",
    1: "access that the MPU forbids",
    3: "the MPU forbids the stack",
    4: "the MPU forbids the stack",
    8: "jump to where there is no memory",
    9: "bus error",
    10: "bus error of a store, at or shortly before this instruction",
    11: "bus error on the stack",
    12: "bus error on the stack, which may have overflowed",
    16: "undefined instruction",
    17: "jump without the Thumb bit set",
    18: "bad return from an exception",
    19: "FPU instruction while the FPU is disabled",
    24: "misaligned access",
    25: "division by zero",
}
#: By mb_clock_t of firmware/runtime/platform.h.
_CLOCKS = {
    2: "the internal oscillator did not start",
    3: "the PLL did not lock",
    4: "the flash did not accept its wait states",
    5: "the core did not switch to its new clock",
    6: "the RNG's 48 MHz oscillator did not start",
}


class SurveyFullError(Exception):
    """The chip has no room for another node of the survey's tree."""


def rng_failure(status: int) -> BoardError | None:
    for flags, cause in (
        (_RNG_SEED_ERROR, "a seed error: its noise source failed a health test"),
        (_RNG_CLOCK_ERROR, "a clock error: its 48 MHz clock is missing or too slow"),
    ):
        if status & flags:
            return BoardError(f"the RNG reports {cause} (RNG_SR {status:#04x})")
    return None


def _stopped_clock(number: int, profile: Profile) -> str:
    kind = "clock signal" if profile.hse_bypass else "crystal"
    external = (
        f"the external clock did not start: the profile {profile.name} expects a {kind} of "
        f"{profile.hse_hz / 1e6:g} MHz"
        + ", which on a CW308 the capture board must supply"
        * profile.hse_bypass
    )
    others = [
        other.name
        for other in map(load_profile, profile_names())
        if other.platform == profile.platform and wiring_of(other) != wiring_of(profile)
    ]
    return _CLOCKS.get(number, external + f". Or is its profile {' or '.join(others)}?" * bool(others))


def unexpected_stop(instruction: bytes, pc: int, box: Mailbox, image: Image, profile: Profile) -> Exception:
    """Of a core that has halted somewhere else than where it waits for the host."""
    function = image.locate(pc).function or ""
    if instruction == mailbox.STOPPED_CLOCK and box.stopped_clock:
        return BoardError(_stopped_clock(box.stopped_clock, profile), "failing")
    if instruction == mailbox.SURVEY_FULL and function.startswith("mb_survey"):
        return SurveyFullError("the chip has too little free RAM")
    if instruction == mailbox.FAULT and function.startswith("mb_handle_fault"):
        causes = dict.fromkeys(text for bit, text in _FAULTS.items() if box.fault_status >> bit & 1)
        address = f" at {box.fault_address:#010x}" * bool(box.fault_status & _MMFAR_OR_BFAR_VALID)
        cause = ", ".join(causes) or "an exception that has no handler"
        where = image.locate(box.fault_pc)
        return RunFailedError(
            "fault", f"hard fault: {cause}{address} (CFSR {box.fault_status:#x}), in {where}"
        )
    if instruction[1:] == mailbox.READY[1:]:
        return RunFailedError("fault", f"stopped at a breakpoint (BKPT), in {image.locate(pc)}")
    return BoardError(f"something else halted the core, at {pc:#010x}; is another debugger attached?")
