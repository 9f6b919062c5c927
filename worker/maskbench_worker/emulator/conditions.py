"""The conditions under which a run was modelled, as fields of its result."""

from maskbench_core.chips.profiles import Profile
from maskbench_core.records.results import Conditions
from maskbench_worker.emulator.machine import Machine
from maskbench_worker.image.elf import Image
from maskbench_worker.image.footprint import data_banks

_WAIT_STATES = "flash wait states and the ART cache are modelled, but were never compared with a board"
_CODE_IN_RAM = "code ran from RAM, where fetches compete with data in ways that are not modelled"


def _validation(doubts: dict[str, bool]) -> Conditions:
    notes = [f"not validated: {doubt}" for doubt, applies in doubts.items() if applies]
    return Conditions(validated=not notes, notes=notes)


def profile_conditions(profile: Profile) -> Conditions:
    """For our own firmware, which is built to match the profile."""
    return _validation({_WAIT_STATES: profile.flash_wait_states > 0}) | Conditions(
        profile_hash=profile.digest(),
        clock_hz=profile.clock_hz,
        flash_wait_states=profile.flash_wait_states,
        data_bank=profile.data_bank.name,
        stack_bank=profile.stack_bank.name,
    )


def image_conditions(image: Image, profile: Profile) -> Conditions:
    """What the sections that its sources name change in `profile_conditions`."""
    doubts = {_WAIT_STATES: profile.flash_wait_states > 0, _CODE_IN_RAM: image.has_code_in_ram(profile)}
    return _validation(doubts) | Conditions(
        data_bank=",".join(bank.name for bank in data_banks(image, profile))
    )


def observed_conditions(machine: Machine) -> Conditions:
    """For a prebuilt image, which may set the chip up in its own way."""
    return _validation(
        {_WAIT_STATES: machine.had_wait_states, _CODE_IN_RAM: machine.ran_from_ram}
    ) | Conditions(clock_hz=machine.clocks.core_hz, flash_wait_states=machine.clocks.flash_wait_states)
