"""Boards: which probes may be used, what state each is in, and what cannot run on one."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from maskbench_core.chips.profiles import (
    Profile,
    load_profile,
    parse_profile,
    profile_names,
)
from maskbench_core.errors import BadInputError, CannotRunError
from maskbench_core.model import Record
from maskbench_core.reading.attachments import is_path
from maskbench_core.reading.limits import MAX_CONFIG_BYTES, MAX_NAME_LENGTH
from maskbench_core.reading.text import read_file

#: The rank test of `compare` needs eight.
DEFAULT_REPEATS = 9
MAX_REPEATS = 1000
PROBES_VARIABLE = "MASKBENCH_PROBES"
VIRTUAL_PREFIX = "virtual:"
#: The clock that each flash wait state allows, at 3.3 V (RM0090, RM0432).
_HZ_PER_WAIT_STATE = {"stm32f407": 30_000_000, "stm32l4r5": 20_000_000}

Condition = Literal[
    "ready", "busy", "missing", "unreachable", "wrong_chip", "locked", "not_set_up", "failing", "quarantined"
]
Text = Annotated[str, Field(max_length=2000)]


class BoardCheck(Record):
    """A self-test that was asked of a service's board."""

    #: Counts from 1 since its worker started.
    number: Annotated[int, Field(ge=1, lt=1 << 30)]
    #: Null if the board passed.
    failure: Text | None = None
    finished_at: AwareDatetime


class BoardStatus(Record):
    """A probe and the chip behind it, as last seen."""

    probe: Text
    condition: Condition
    #: Why it is not ready, and what to do.
    reason: Text | None = None
    description: Text | None = None
    chip: Text | None = None
    #: The profiles whose runs it takes. Where it is `not_set_up` for want of one, those to choose from.
    profiles: Annotated[list[Text], Field(max_length=64)] = []
    virtual: bool = False
    #: Runs in a row that ended through the board's fault.
    failures: int = 0
    last_check: BoardCheck | None = None


class BoardError(CannotRunError):
    """The probe or the board is at fault, not the firmware, so the run has no result and is tried again."""

    def __init__(self, message: str, condition: Condition | None = None) -> None:
        super().__init__(message)
        #: What keeps the board from starting any run. None where it failed during one.
        self.condition = condition


@dataclass(frozen=True)
class ProbeChoice:
    """A probe that the user allows us to flash, typed as `ID` or `ID=PROFILE`."""

    probe: str
    profile: Profile | None = None


def known_profiles(choice: ProbeChoice) -> list[Profile]:
    """Those that a probe might serve before any work is known: the built-in ones, and its own."""
    profiles = [*map(load_profile, profile_names()), *filter(None, [choice.profile])]
    return list({profile.name: profile for profile in profiles}.values())


def read_profile(typed: str) -> Profile:
    """A built-in one by its name, or a file of this machine."""
    if is_path(typed):
        return parse_profile(read_file(Path(typed).expanduser(), MAX_CONFIG_BYTES), typed)
    return load_profile(typed)


def probe_choices(typed: Iterable[str] | None) -> list[ProbeChoice]:
    """From `--probe`, or else from the environment. Either may list several, with commas."""
    given, key = list(typed or []), "--probe"
    if not given:
        given, key = [os.environ.get(PROBES_VARIABLE, "")], PROBES_VARIABLE
    choices: dict[str, ProbeChoice] = {}
    for entry in filter(str.strip, (entry for text in given for entry in text.split(","))):
        probe, _, profile = (part.strip() for part in entry.partition("="))
        if not probe or len(probe) > MAX_NAME_LENGTH // 2 or not probe.isprintable():
            limit = f"of at most {MAX_NAME_LENGTH // 2} characters"
            raise BadInputError(
                f"expected ID or ID=PROFILE, with an id {limit}, not {entry[:120]!r}", key=key
            )
        if probe.lower() in choices:
            raise BadInputError(f"{probe} is given twice", key=key)
        try:
            choices[probe.lower()] = ProbeChoice(probe, read_profile(profile) if profile else None)
        except BadInputError as error:
            raise error if error.source else BadInputError(error.message, key=key) from None
    if not choices and key == "--probe":
        raise BadInputError("is empty; `maskbench boards` lists the ids", key=key)
    return list(choices.values())


def why_not_on_board(profile: Profile, rng: str, is_prebuilt: bool) -> str | None:
    if is_prebuilt:
        return (
            "a prebuilt image has no mailbox, through which a board is driven; give its sources as a function"
        )
    if rng not in ("trng", "prng"):
        return f"a board's generator cannot be made to behave as the rng {rng}; use trng or prng"
    needed = (profile.clock_hz - 1) // _HZ_PER_WAIT_STATE.get(profile.platform, profile.clock_hz)
    if profile.flash_wait_states < needed:
        return f"at {profile.clock_hz / 1e6:g} MHz a real chip needs flash_wait_states = {needed} or more"
    return None
