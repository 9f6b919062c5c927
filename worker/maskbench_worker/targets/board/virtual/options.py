"""The id of a virtual probe, `virtual:PROFILE[@NAME][+FAULT]...`, and what sets its chip apart."""

from dataclasses import dataclass
from typing import Self

from maskbench_core.chips.boards import read_profile
from maskbench_core.chips.profiles import Profile
from maskbench_core.errors import BadInputError, unknown
from maskbench_core.reading.attachments import is_path

VENDOR = "maskbench"
#: Two words that only a debugger can write: the seed of the next words of the RNG.
SEED_REGISTER = 0xE005_0000
#: Once it is set, the debugger's writes to flash land there, without a flash algorithm.
LOADER_REGISTER = SEED_REGISTER + 8
FAULTS = {
    "locked": "read protection is on",
    "asleep": "its firmware sleeps, so that its bus gives zeros until the core is halted",
    "write-protected": "the flash refuses to be erased",
    "no-clock": "the external clock is missing",
    "stuck-counter": "CYCCNT never runs",
    "stuck-rng": "the RNG gives only zeros",
    "rng-glitch": "the RNG has one seed error as it starts",
    "rng-error": "the RNG gets a lasting seed error in the first measured call",
    "brown-out": "the chip resets in the first measured call",
    "unplug": "the cable comes loose in the first measured call",
}


@dataclass(frozen=True)
class Options:
    profile: Profile
    faults: frozenset[str]

    @classmethod
    def parse(cls, typed: str) -> Self:
        """Without the prefix."""
        chip, *faults = typed.split("+")
        for fault in faults:
            if fault.lower() not in FAULTS:
                raise BadInputError(unknown("fault", fault, FAULTS), key="--probe")
        try:
            profile = read_profile(
                chip if is_path(chip) and chip.endswith(".toml") else chip.rsplit("@", 1)[0]
            )
        except BadInputError as error:
            raise (
                error if error.source else BadInputError(f"virtual: {error.message}", key="--probe")
            ) from None
        return cls(profile, frozenset(fault.lower() for fault in faults))
