"""The connection to a chip: who it is, its memory and registers, and its flash."""

import errno
import logging
import struct
import traceback
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from pyocd.core import exceptions
from pyocd.core.target import Target
from pyocd.flash.loader import MemoryLoader

from maskbench_core.chips.boards import BoardError, Condition
from maskbench_core.chips.profiles import BoardAccess, Profile, load_profile, profile_names
from maskbench_core.errors import MaskbenchError
from maskbench_core.reading.text import printable
from maskbench_core.records.results import BoardFacts
from maskbench_worker.failure import RunFailedError
from maskbench_worker.targets.board import chips
from maskbench_worker.targets.board.chips import FAMILIES, Family, Identity
from maskbench_worker.targets.board.lease import leased
from maskbench_worker.targets.board.probes import Probe, find_probe, is_virtual, physical_id, safe_session
from maskbench_worker.targets.board.pyocd_targets import find_target, how_to_get_target
from maskbench_worker.targets.board.virtual.options import LOADER_REGISTER, SEED_REGISTER

_ANY_CORE = "cortex_m"
_SERIAL_WORDS = 3

# Whatever matters reaches the user as an error of ours.
logging.getLogger("pyocd").addHandler(logging.NullHandler())
logging.getLogger("pyocd").propagate = False


def _reason(error: Exception) -> str:
    return printable(str(error) or type(error).__name__)[:300]


def _is_pyocds(error: Exception) -> bool:
    """Besides its own errors, it lets those of USB and sockets through, and asserts on garbled answers."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
    return not isinstance(error, MaskbenchError) and any(name.startswith("pyocd.") for name in modules)


def _cannot_connect(probe_id: str, error: Exception) -> BoardError:
    causes = [error, error.__cause__, error.__context__]
    numbers = {getattr(cause, "errno", None) for cause in causes}
    condition: Condition = "unreachable"
    advice = (
        "Is the board powered and wired? If its firmware sleeps or takes the SWD pins, set "
        'connect = "under-reset" in the profile\'s [board]. A chip at protection level 2 never answers'
    )
    if errno.EBUSY in numbers:
        condition, advice = "busy", "It is busy: close the debugger that is using it"
    elif errno.EACCES in numbers:
        condition, advice = "not_set_up", "Install pyOCD's udev rules, and plug the probe in again"
    elif "firmware" in str(error).lower():
        condition, advice = "not_set_up", "Update the probe's own firmware with its vendor's tool"
    return BoardError(f"cannot reach the chip behind {probe_id}: {_reason(error)}. {advice}", condition)


@contextmanager
def _connected(probe: Probe, target: str, access: BoardAccess, mode: str) -> Iterator[Any]:
    is_open = False
    try:
        with safe_session(
            probe, target_override=target, frequency=access.swd_hz, connect_mode=mode
        ) as session:
            try:
                session.open()
                is_open = True
                yield session
            finally:
                with suppress(Exception):
                    session.close()
    except Exception as error:
        if not _is_pyocds(error):
            raise
        if not is_open:
            raise _cannot_connect(probe.unique_id, error) from None
        kind = "was unplugged" if isinstance(error, exceptions.ProbeDisconnected) else "lost its link"
        raise BoardError(f"the probe {probe.unique_id} {kind}: {_reason(error)}") from None


def _locked(probe_id: str) -> BoardError:
    return BoardError(
        f"the chip behind {probe_id} is locked (read protection is on). Unlocking erases all of it, "
        "so maskbench never does; use STM32CubeProgrammer if that is what you want",
        "locked",
    )


def _seems_locked(target: Any, family: Family) -> bool:
    """While its core sleeps, an STM32's bus may answer with zeros or stale data."""
    options = target.read32(family.options_address)
    between, again = (
        target.read32(address) for address in (family.options_address - 4, family.options_address)
    )
    return bool(options == again != between and options >> family.rdp_shift & 0xFF != chips.UNPROTECTED)


@dataclass(frozen=True)
class Sighting:
    """A chip, as seen without writing to it. It is halted only if it is reached under reset."""

    identity: Identity
    facts: BoardFacts
    is_locked: bool

    def check(self, profile: Profile) -> None:
        """Raises BoardError unless the profile's firmware can be flashed."""
        probe, identity = self.facts.probe, self.identity
        if not identity.fits(profile):
            fitting = [name for name in profile_names() if identity.fits(load_profile(name))]
            advice = f"use --profile {' or '.join(fitting)}" if fitting else "it needs a profile of its own"
            raise BoardError(
                f"wrong chip: {probe} leads to {identity.name}, which is not that of the profile "
                f"{profile.name}; {advice}",
                "wrong_chip",
            )
        if self.is_locked:
            raise _locked(probe)
        if not find_target(profile) and not (self.facts.virtual and not profile.board.pyocd_target):
            raise BoardError(how_to_get_target(profile), "not_set_up")


def _word_or_zero(target: Any, address: int) -> int:
    try:
        return int(target.read32(address))
    except exceptions.TransferFaultError:
        return 0


def _family_of(identity: Identity, profile: Profile | None) -> Family | None:
    """The chip's own, or that of a relative whose profile it fits."""
    relative = profile.platform if profile and identity.fits(profile) else ""
    return FAMILIES.get(identity.platform or relative)


def _sight(probe: Probe, profile: Profile | None) -> Sighting:
    """As a bare core, so that no chip's own set-up runs on another chip."""
    access = profile.board if profile else BoardAccess()
    with _connected(
        probe, _ANY_CORE, access, "attach" if access.connect == "halt" else access.connect
    ) as session:
        target = session.target
        idcode = _word_or_zero(target, chips.DBGMCU_IDCODE)
        identity = Identity.of(target.read32(chips.CPUID), target.selected_core.has_fpu, idcode)
        family = _family_of(identity, profile)
        description = printable(probe.description)[:200]
        facts = BoardFacts(
            probe=probe.unique_id, description=description, chip=identity.name, virtual=is_virtual(probe)
        )
        return Sighting(identity, facts, family is not None and _seems_locked(target, family))


@contextmanager
def _holding(probe_id: str, profile: Profile | None) -> Iterator[tuple[Probe, Sighting]]:
    probe = find_probe(probe_id)
    with leased(physical_id(probe)):
        yield probe, _sight(probe, profile)


def look(probe_id: str, profile: Profile | None = None) -> Sighting:
    with _holding(probe_id, profile) as (_, sighting):
        return sighting


def _halted_facts(target: Any, sighting: Sighting, profile: Profile) -> BoardFacts:
    """Only now that the core cannot sleep is the protection certain, and the serial number."""
    if (family := _family_of(sighting.identity, profile)) is None:
        return sighting.facts
    if target.read32(family.options_address) >> family.rdp_shift & 0xFF != chips.UNPROTECTED:
        raise _locked(sighting.facts.probe)
    if not sighting.identity.platform:
        return sighting.facts
    words = target.read_memory_block32(family.signature.unique_id_address, _SERIAL_WORDS)
    return sighting.facts.model_copy(update={"serial": "".join(f"{word:08x}" for word in words)})


@contextmanager
def open_link(probe_id: str, profile: Profile) -> Iterator["Link"]:
    """Holds the probe's lease. Inside, whatever goes wrong with the link becomes a BoardError."""
    with ExitStack() as stack:
        probe, sighting = stack.enter_context(_holding(probe_id, profile))
        sighting.check(profile)
        target = find_target(profile)
        session = stack.enter_context(
            _connected(probe, target or _ANY_CORE, profile.board, profile.board.connect)
        )
        # An earlier debugger may have left the core to halt on the faults that count random words.
        session.target.set_vector_catch(Target.VectorCatch.NONE)
        facts = _halted_facts(session.target, sighting, profile)
        yield Link(session, facts, has_flash_algorithm=target is not None)


class Link:
    def __init__(self, session: Any, facts: BoardFacts, *, has_flash_algorithm: bool) -> None:
        self._session, self._target = session, session.target
        self.facts = facts
        self.has_flash_algorithm = has_flash_algorithm

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._target.read_memory_block8(address, size))

    def write(self, address: int, data: bytes) -> None:
        self._target.write_memory_block8(address, list(data))

    def read_word(self, address: int) -> int:
        return int(self._target.read32(address))

    def write_word(self, address: int, value: int) -> None:
        self._target.write32(address, value)

    def registers(self, names: Sequence[str]) -> list[int]:
        return list(self._target.read_core_registers_raw(names))

    def set_registers(self, values: dict[str, int]) -> None:
        self._target.write_core_registers_raw(list(values), list(values.values()))

    def resume(self) -> None:
        self._target.resume()

    def halt(self) -> None:
        self._target.halt()

    def has_stopped(self) -> bool:
        return self._target.get_state() in (Target.State.HALTED, Target.State.LOCKUP)

    def is_locked_up(self) -> bool:
        return bool(self._target.get_state() == Target.State.LOCKUP)

    def reset_and_halt(self) -> None:
        self._target.reset_and_halt()

    def seed_virtual_rng(self, seed: int) -> None:
        if self.facts.virtual:
            self.write(SEED_REGISTER, struct.pack("<Q", seed))

    def holds(self, address: int, contents: bytes) -> bool:
        return self.read(address, len(contents)) == contents

    def flash(self, address: int, contents: bytes) -> None:
        """Erases only the sectors that have to change, and reads all back."""
        self.reset_and_halt()
        if self.has_flash_algorithm:
            self._check_is_main_flash(address, len(contents))
            try:
                MemoryLoader(self._session).add_data(address, contents).commit()
            except exceptions.FlashFailure as error:
                raise BoardError(
                    f"flashing failed: {_reason(error)}. Is the flash write-protected?"
                ) from None
        else:
            self.write_word(LOADER_REGISTER, 1)
            self.write(address, contents)
        # A reset also empties the flash's caches, through which the debugger reads.
        self.reset_and_halt()
        if not self.holds(address, contents):
            raise BoardError("the flash does not read back as it was written; it may be worn out")

    def _check_is_main_flash(self, address: int, size: int) -> None:
        """pyOCD also maps option bytes and one-time memory, where a write can lock a chip for good."""
        memory = self._target.memory_map
        region = boot = memory.get_boot_memory()
        while region and region.is_flash and region.end < address + size - 1:
            region = memory.get_region_for_address(region.end + 1)
        if not (region and region.is_flash and address >= boot.start):
            raise RunFailedError(
                "does_not_fit",
                f"the image takes {size:,} bytes at {address:#010x}, which is not all in main flash",
            )
