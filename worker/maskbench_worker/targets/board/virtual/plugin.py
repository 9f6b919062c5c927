"""The `pyocd.probe` plug-in: a serial wire debug port, with one memory access port behind it (ADIv5).

pyOCD imports this whenever it starts, so the emulator is loaded only once a probe is opened.
"""

import struct
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from pyocd.core import exceptions
from pyocd.core.plugin import Plugin
from pyocd.probe.debug_probe import DebugProbe

if TYPE_CHECKING:
    from maskbench_worker.targets.board.virtual.debug_unit import DebugUnit

_DP_IDR, _DP_CTRL_STAT = 0x0, 0x4
_POWER_REQUESTS = 0x5000_0000
_AP_CSW, _AP_TAR, _AP_DRW = 0x00, 0x04, 0x0C
_AP_CONSTANTS = {0xF8: 0xE00F_F003, 0xFC: 0x2477_0011}
_DPIDR = 0x2BA0_1477
_CSW_AT_RESET, _CSW_DEVICE_ENABLED, _CSW_SIZE, _CSW_INCREMENTS = 0x2300_0042, 0x40, 0x7, 0x30
_WORD_BYTES = 4


@cache
def _board(typed: str) -> "DebugUnit":
    """It stays powered, and keeps its flash, for as long as the process lives."""
    from maskbench_worker.targets.board.virtual.debug_unit import DebugUnit
    from maskbench_worker.targets.board.virtual.options import Options

    return DebugUnit(Options.parse(typed))


def _answer(value: Any, now: bool) -> Any:
    return value if now else lambda: value


class VirtualProbe(DebugProbe):  # type: ignore[misc]
    product_name = "virtual probe"
    supported_wire_protocols = (DebugProbe.Protocol.DEFAULT, DebugProbe.Protocol.SWD)
    capabilities = frozenset(
        DebugProbe.Capability[name]
        for name in ("MANAGED_AP_SELECTION", "MANAGED_DPBANKSEL", "BANKED_DP_REGISTERS")
    )

    @classmethod
    def get_all_connected_probes(cls, unique_id: str | None = None, is_explicit: bool = False) -> list[Any]:
        """None, unless it is asked for by its prefix."""
        return [cls(unique_id)] if is_explicit and unique_id else []

    @classmethod
    def get_probe_with_id(cls, unique_id: str, is_explicit: bool = False) -> Any:
        return next(iter(cls.get_all_connected_probes(unique_id, is_explicit)), None)

    def __init__(self, typed: str) -> None:
        from maskbench_worker.targets.board.virtual.options import VENDOR, Options

        super().__init__()
        self.options = Options.parse(typed)
        self._typed, self._vendor = typed, VENDOR
        self._unit: DebugUnit | None = None
        self._protocol = None
        self._control, self._csw, self._tar = 0, _CSW_AT_RESET, 0
        self._is_reset_asserted = False

    @property
    def vendor_name(self) -> str:
        return self._vendor

    @property
    def unique_id(self) -> str:
        return f"virtual:{self._typed}"

    @property
    def wire_protocol(self) -> Any:
        return self._protocol

    @property
    def is_open(self) -> bool:
        return self._unit is not None

    @property
    def _debug(self) -> "DebugUnit":
        if self._unit is None:
            raise exceptions.ProbeError("the probe is not open")
        return self._unit

    def open(self) -> None:
        self._unit = _board(self._typed)
        self._unit.is_plugged_in = True

    def close(self) -> None:
        self._unit = None

    def connect(self, protocol: Any = None) -> None:
        self._protocol = DebugProbe.Protocol.SWD

    def disconnect(self) -> None:
        self._protocol = None

    def set_clock(self, frequency: float) -> None:
        pass

    def reset(self) -> None:
        self._debug.reset()

    def assert_reset(self, asserted: bool) -> None:
        if self._is_reset_asserted and not asserted:
            self.reset()
        self._is_reset_asserted = asserted

    def is_reset_asserted(self) -> bool:
        return self._is_reset_asserted

    def read_dp(self, addr: int, now: bool = True) -> int | Callable[[], int]:
        acknowledged = self._control | (self._control & _POWER_REQUESTS) << 1
        answer: int = _answer({_DP_IDR: _DPIDR, _DP_CTRL_STAT: acknowledged}.get(addr, 0), now)
        return answer

    def write_dp(self, addr: int, data: int) -> None:
        if addr == _DP_CTRL_STAT:
            self._control = data & _POWER_REQUESTS

    def read_ap(self, addr: int, now: bool = True) -> Any:
        return _answer(self.read_ap_multiple(addr)[0], now)

    def write_ap(self, addr: int, data: int) -> None:
        self.write_ap_multiple(addr, [data])

    def read_ap_multiple(self, addr: int, count: int = 1, now: bool = True) -> Any:
        if addr != _AP_DRW:
            registers = {_AP_CSW: self._csw, _AP_TAR: self._tar, **_AP_CONSTANTS}
            return _answer([registers.get(addr, 0)] * count, now)
        size = self._size
        if size == _WORD_BYTES and self._csw & _CSW_INCREMENTS:
            words = list(struct.unpack(f"<{count}I", self._debug.read(self._advance(count), count * size)))
        else:
            places = [self._advance(1) for _ in range(count)]
            words = [int.from_bytes(self._debug.read(at, size), "little") << 8 * (at % 4) for at in places]
        return _answer(words, now)

    def write_ap_multiple(self, addr: int, values: Sequence[int]) -> None:
        if addr == _AP_CSW:
            self._csw = values[-1] | _CSW_DEVICE_ENABLED
        elif addr == _AP_TAR:
            self._tar = values[-1]
        elif addr == _AP_DRW and self._size == _WORD_BYTES and self._csw & _CSW_INCREMENTS:
            self._debug.write(self._advance(len(values)), struct.pack(f"<{len(values)}I", *values))
        elif addr == _AP_DRW:
            for value in values:
                at = self._advance(1)
                self._debug.write(at, struct.pack("<I", value)[at % 4 :][: self._size])

    @property
    def _size(self) -> int:
        return 1 << (self._csw & _CSW_SIZE)

    def _advance(self, transfers: int) -> int:
        start = self._tar
        if self._csw & _CSW_INCREMENTS:
            self._tar += transfers * self._size
        return start


class VirtualProbePlugin(Plugin):  # type: ignore[misc]
    name = "virtual"
    description = "maskbench's emulated Cortex-M4, as in --probe virtual:stm32f407"

    def load(self) -> type[VirtualProbe]:
        return VirtualProbe
