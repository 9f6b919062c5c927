"""The conditions under which a run was modelled, as fields of its result."""

from collections.abc import Sequence
from typing import Any

from maskbench_core.profiles import Profile
from maskbench_worker.emulator.chip import Clocks


def conditions(
    profile: Profile, clocks: Clocks, data_banks: Sequence[str], stack_bank: str, ran_from_ram: bool = False
) -> dict[str, Any]:
    doubts = []
    if clocks.flash_wait_states:
        doubts.append(
            "flash wait states and the ART cache are modelled, but were never compared with a board"
        )
    if ran_from_ram:
        doubts.append("code ran from RAM, where fetches compete with data in ways that are not modelled")
    return {
        "profile_hash": profile.digest(),
        "clock_hz": clocks.core_hz,
        "flash_wait_states": clocks.flash_wait_states,
        "data_bank": ",".join(data_banks) or None,
        "stack_bank": stack_bank,
        "validated": not doubts,
        "notes": [f"not validated: {doubt}" for doubt in doubts],
    }


def profile_conditions(profile: Profile) -> dict[str, Any]:
    """For our own firmware, which is built to match the profile."""
    clocks = Clocks(profile.clock_hz, profile.flash_wait_states)
    return conditions(profile, clocks, [profile.data_bank.name], profile.stack_bank.name)
