"""The chip's registers in a traced call, which may raise a trigger or print."""

import ctypes

from maskbench_worker.emulator.abi import Peripheral
from maskbench_worker.emulator.chip import Chip, Clocks
from maskbench_worker.failure import RunFailedError


class _UntimedCore:
    """The tracer counts no cycles, and serves RAM itself."""

    had_wait_states = False

    def __init__(self, clocks: Clocks) -> None:
        self.clocks = clocks

    def set_clocks(self, clocks: Clocks) -> None:
        self.clocks = clocks

    def read(self, address: int, size: int) -> bytes:
        raise RunFailedError("fault", f"used {address:#010x} through a bit-band alias")

    def write(self, address: int, data: bytes) -> None:
        self.read(address, len(data))


class Peripherals:
    """Of one batch, which all its traces share."""

    def __init__(self, at_start: Chip) -> None:
        self._at_start = at_start
        self._chip: Chip | None = None
        #: Why an access was refused.
        self.error: BaseException | None = None

    def callback(self) -> Peripheral:  # type: ignore[valid-type]
        """It must be kept for as long as the native side may call it."""
        return Peripheral(self._serve)

    def _serve(self, address: int, size: int, writes: bool, value: "ctypes.Array[ctypes.c_uint32]") -> bool:
        try:
            self._chip = self._chip or self._at_start.beside(_UntimedCore(self._at_start.clocks))
            if writes:
                self._chip.write(address, size, value[0])
            else:
                value[0] = self._chip.read(address, size)
        except BaseException as error:  # it cannot pass through C
            self.error = error
        return self.error is None
