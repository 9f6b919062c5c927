"""The flash controllers of the virtual chips, as far as a flash algorithm uses them (RM0090, RM0432)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from maskbench_core.chips.profiles import Bank, Profile
from maskbench_worker.targets.board.chips import FAMILIES, UNPROTECTED

_KIB = 1024
_KEYS = [0x4567_0123, 0xCDEF_89AB]
_PROGRAM, _ERASE_SECTOR, _START, _LOCK = 1, 2, 1 << 16, 1 << 31
_WRITE_PROTECTED, _BAD_SEQUENCE = 1 << 4, 1 << 7
_LEVEL_ONE = 0xBB


def _f4_sector(control: int, flash: Bank) -> tuple[int, int]:
    sizes = [16 * _KIB] * 4 + [64 * _KIB] + [128 * _KIB] * 7
    number = control >> 3 & 15
    return sum(sizes[:number]) + (control >> 7 & 1) * sum(sizes), sizes[min(number, len(sizes) - 1)]


def _l4_page(control: int, flash: Bank) -> tuple[int, int]:
    """With two banks, as the chip is sold."""
    return (control >> 3 & 255) * 4 * _KIB + (control >> 11 & 1) * flash.size // 2, 4 * _KIB


@dataclass(frozen=True)
class _Layout:
    keys: int
    status: int
    control: int
    options_at_reset: int
    #: The offset and size of what the control register selects for erasing.
    sector: Callable[[int, Bank], tuple[int, int]]


_LAYOUTS = {
    "stm32f407": _Layout(0x4002_3C04, 0x4002_3C0C, 0x4002_3C10, 0x0FFF_AAED, _f4_sector),
    "stm32l4r5": _Layout(0x4002_2008, 0x4002_2010, 0x4002_2014, 0xFFEF_F8AA, _l4_page),
}


class Memory(Protocol):
    def read(self, address: int, size: int) -> bytes: ...
    def write(self, address: int, data: bytes) -> None: ...
    def write_over_code(self, address: int, data: bytes) -> None: ...


class FlashController:
    """It refuses a mass erase, so that one by mistake shows, and its option bytes cannot be changed."""

    def __init__(self, profile: Profile, machine: Memory, faults: frozenset[str]) -> None:
        self._layout, self._flash, self._machine = _LAYOUTS[profile.platform], profile.flash, machine
        self._is_protected = bool(faults & {"locked", "write-protected"})
        family, layout = FAMILIES[profile.platform], self._layout
        change = (UNPROTECTED ^ _LEVEL_ONE) * ("locked" in faults) << family.rdp_shift
        self._registers = {
            layout.keys: 0,
            layout.status: 0,
            layout.control: _LOCK,
            family.options_address: layout.options_at_reset ^ change,
        }
        self._keys_seen: list[int] = []
        #: The address, the bytes before it, and whether it was allowed, of a store that the core is making.
        self._store: tuple[int, bytes, bool] | None = None

    def has(self, address: int) -> bool:
        return address in self._registers

    def read(self, address: int) -> int:
        self.settle_store()
        return self._registers[address]

    def write(self, address: int, value: int) -> None:
        self.settle_store()
        layout, registers = self._layout, self._registers
        if address == layout.keys:
            self._keys_seen = [*self._keys_seen[-1:], value]
            if self._keys_seen == _KEYS:
                registers[layout.control] &= ~_LOCK
        elif address == layout.status:
            registers[address] &= ~value
        elif address == layout.control and not registers[address] & _LOCK:
            registers[address] = value & ~_START
            if value & _START:
                self._erase(value)

    def _erase(self, control: int) -> None:
        offset, size = self._layout.sector(control, self._flash)
        if self._is_protected or not control & _ERASE_SECTOR or offset + size > self._flash.size:
            self._registers[self._layout.status] |= _WRITE_PROTECTED
        else:
            self._machine.write_over_code(self._flash.origin + offset, b"\xff" * size)

    def announce_store(self, address: int, size: int) -> None:
        """Before the core makes it."""
        self.settle_store()
        is_programming = self._registers[self._layout.control] & (_PROGRAM | _LOCK) == _PROGRAM
        if self._is_protected or not is_programming:
            self._registers[self._layout.status] |= _WRITE_PROTECTED if self._is_protected else _BAD_SEQUENCE
        self._store = address, self._machine.read(address, size), is_programming and not self._is_protected

    def settle_store(self) -> None:
        """Takes a forbidden store back. An allowed one can only clear bits."""
        if self._store:
            (address, before, is_allowed), self._store = self._store, None
            if not is_allowed or before.strip(b"\xff"):
                stored = self._machine.read(address, len(before)) if is_allowed else before
                self._machine.write(
                    address, bytes(old & new for old, new in zip(before, stored, strict=True))
                )


def flash_controller(profile: Profile, machine: Memory, faults: frozenset[str]) -> FlashController | None:
    return FlashController(profile, machine, faults) if profile.platform in _LAYOUTS else None
