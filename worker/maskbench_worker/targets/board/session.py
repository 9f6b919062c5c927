"""A booted board as a `Session`."""

from collections.abc import Callable, Sequence
from typing import Self

from maskbench_worker.calls import Measurement
from maskbench_worker.emulator.stops import StackOverflowError, register_names
from maskbench_worker.failure import RunFailedError
from maskbench_worker.targets.board import mailbox
from maskbench_worker.targets.board.firmware import Allowance, Firmware

_FIRST_FPU_BIT = 16
_FPU_CANARIES = {f"s{number}": mailbox.CANARY + number for number in range(16, 32)}


class BoardSession:
    """Its measurements have cycles, and where `profiled` stack. The survey counts the random words."""

    def __init__(self, firmware: Firmware, allowance: Callable[[str], Allowance]) -> None:
        self._firmware, self._link = firmware, firmware.link
        self._allowance = allowance

    def __enter__(self) -> Self:
        self._firmware.boot()
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def write(self, symbol: str, data: bytes) -> None:
        self._link.write(self._firmware.address(symbol), data)

    def write_at(self, address: int, data: bytes) -> None:
        self._link.write(address, data)

    def read(self, symbol: str) -> bytes:
        return self._link.read(self._firmware.address(symbol), self._firmware.image.symbols[symbol].size)

    def call(
        self, operation_symbol: str, *, seed: int, watched: Sequence[str] = (), profiled: bool = False
    ) -> Measurement:
        firmware = self._firmware
        floor, room = self._on_free_stack("mb_board_paint_stack") if profiled else (0, 0)
        self._link.set_registers(_FPU_CANARIES)
        self._link.seed_virtual_rng(seed)
        returned = firmware.call(self._entry(operation_symbol), self._allowance(operation_symbol), cold=True)
        self._check_registers(operation_symbol, returned.kept)
        later_floor, unused = self._on_free_stack("mb_board_unused_stack") if profiled else (0, 0)
        room -= later_floor - floor
        if profiled and not unused:
            raise StackOverflowError(f"stack overflow: {room:,} bytes were not enough", room)
        measurement = Measurement(returned.value, returned.cycles, 0, 0, 0, stack_bytes=room - unused)
        return firmware.host.completed(measurement, self._link.read)

    def _on_free_stack(self, routine: str) -> tuple[int, int]:
        """The lowest address that the heap leaves to the stack, and what the routine returns from there."""
        host = self._firmware.host
        floor = host.stack_floor(host.heap_bytes(self._link.read))
        self._firmware.set_argument(floor)
        return floor, self._firmware.run(routine).value

    def stack_needed(self, operation_symbol: str, seed: int) -> int | None:
        return None

    def _entry(self, operation_symbol: str) -> int:
        return self._firmware.address(operation_symbol)

    def _check_registers(self, operation_symbol: str, kept: Sequence[int]) -> None:
        core = [number for number, value in enumerate(kept, 4) if value != mailbox.CANARY + number]
        fpu = [
            _FIRST_FPU_BIT + number
            for number, value in enumerate(self._link.registers(list(_FPU_CANARIES)), 16)
            if value != mailbox.CANARY + number
        ]
        if changed := sum(1 << bit for bit in (*core, *fpu)):
            raise RunFailedError(
                "abi_violation", f"{operation_symbol} did not preserve {register_names(changed)}"
            )
