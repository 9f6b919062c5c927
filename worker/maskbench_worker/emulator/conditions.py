"""The conditions under which a run was modelled, as fields of its result."""

from typing import Any

from maskbench_core.chips.profiles import Profile
from maskbench_worker.emulator.machine import Machine
from maskbench_worker.image.elf import Image
from maskbench_worker.image.footprint import data_banks

_WAIT_STATES = "flash wait states and the ART cache are modelled, but were never compared with a board"
_CODE_IN_RAM = "code ran from RAM, where fetches compete with data in ways that are not modelled"


def _validation(doubts: dict[str, bool]) -> dict[str, Any]:
    notes = [f"not validated: {doubt}" for doubt, applies in doubts.items() if applies]
    return {"validated": not notes, "notes": notes}


def profile_conditions(profile: Profile) -> dict[str, Any]:
    """For our own firmware, which is built to match the profile."""
    return {
        "profile_hash": profile.digest(),
        "clock_hz": profile.clock_hz,
        "flash_wait_states": profile.flash_wait_states,
        "data_bank": profile.data_bank.name,
        "stack_bank": profile.stack_bank.name,
        **_validation({_WAIT_STATES: profile.flash_wait_states > 0}),
    }


def image_conditions(image: Image, profile: Profile) -> dict[str, Any]:
    """What the sections that its sources name change in `profile_conditions`."""
    doubts = {_WAIT_STATES: profile.flash_wait_states > 0, _CODE_IN_RAM: image.has_code_in_ram(profile)}
    return {"data_bank": ",".join(bank.name for bank in data_banks(image, profile)), **_validation(doubts)}


def observed_conditions(machine: Machine) -> dict[str, Any]:
    """For a prebuilt image, which may set the chip up in its own way."""
    return {
        "clock_hz": machine.clocks.core_hz,
        "flash_wait_states": machine.clocks.flash_wait_states,
        **_validation({_WAIT_STATES: machine.had_wait_states, _CODE_IN_RAM: machine.ran_from_ram}),
    }
