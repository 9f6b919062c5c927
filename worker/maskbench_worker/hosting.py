"""The host's side of firmware/runtime/system/system.h: the heap, the console, and why the code ended."""

import struct
from collections.abc import Callable, Iterable
from dataclasses import replace
from enum import IntEnum

from maskbench_core.chips.profiles import Profile
from maskbench_core.reading.text import printable
from maskbench_worker.calls import Measurement
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.elf import Image
from maskbench_worker.run import Run

#: The chip's memory, by address and size.
Read = Callable[[int, int], bytes]

_ENDING = struct.Struct("<5I")
_COUNT_BYTES = 4
_MOST_TEXT_BYTES = 500
#: From a return address, with its Thumb bit, back into the call.
_INTO_THE_CALL = 3


class _Reason(IntEnum):
    EXITED = 1
    ABORTED = 2
    ASSERTION_FAILED = 3
    HEAP_IS_FULL = 4
    BAD_FREE = 5


def most_heap(measurements: Iterable[Measurement]) -> int | None:
    return max((each.heap_bytes for each in measurements if each.heap_bytes is not None), default=None)


def note_printing(run: Run, measured: Measurement) -> None:
    if measured.printed:
        run.log_printed(measured.printed)
        run.note(
            "the code prints, and the numbers include the printing in the measured call; see the run's log"
        )


class Host:
    def __init__(self, image: Image, profile: Profile) -> None:
        self._image, self._profile = image, profile
        self.has_heap = {"mb_heap_bytes", "mb_heap_start"} <= image.symbols.keys()

    def _address(self, symbol: str) -> int:
        return self._image.symbols[symbol].address

    def heap_bytes(self, read: Read) -> int | None:
        return int.from_bytes(read(self._address("mb_heap_bytes"), 4), "little") if self.has_heap else None

    def stack_floor(self, heap_bytes: int | None) -> int:
        """The lowest address that a heap of this size leaves to the stack."""
        linked = self._profile.as_linked
        if heap_bytes and linked.data_bank == linked.stack_bank:
            return self._address("mb_heap_start") + heap_bytes
        return self._address("mb_stack_limit")

    def check_heap_against(self, stack: range, read: Read) -> None:
        """The allocator keeps clear of the stack, but the stack may grow into the heap later."""
        heap = self.heap_bytes(read)
        # A stack that went past the whole heap has overflowed by itself, and may have changed that number.
        if heap and stack and self._address("mb_stack_limit") <= stack.start < self.stack_floor(heap):
            room = stack.stop - self._address("mb_heap_start")
            raise RunFailedError(
                "does_not_fit",
                f"the call needs {heap:,} bytes of heap and {len(stack):,} of stack, and "
                f"{self._profile.name} has {room:,} for both",
            )

    def completed(self, measurement: Measurement, read: Read) -> Measurement:
        return replace(measurement, heap_bytes=self.heap_bytes(read), printed=self._printed(read))

    def explained(self, failure: RunFailedError, read: Read) -> RunFailedError:
        """In the code's own words, if it ended by the C library."""
        failure = self._ending(read) or failure
        failure.printed = self._printed(read)
        return failure

    def _ending(self, read: Read) -> RunFailedError | None:
        if "mb_ending" not in self._image.symbols:
            return None
        reason, number, caller, expression, file = _ENDING.unpack(
            read(self._address("mb_ending"), _ENDING.size)
        )
        if reason not in list(_Reason) or not self._image.function_at(caller - _INTO_THE_CALL):
            return None
        place = self._image.locate(caller - _INTO_THE_CALL)
        match reason:
            case _Reason.HEAP_IS_FULL:
                return RunFailedError("does_not_fit", f"{self._shortage(number, read)}, in {place}")
            case _Reason.ASSERTION_FAILED:
                source = self._text(file).removeprefix("./")
                return RunFailedError(
                    "fault", f"assert({self._text(expression)}) failed, at {source}:{number}"
                )
            case _Reason.EXITED:
                cause = f"called exit({number - (number >> 31 << 32)}) instead of returning"
            case _Reason.ABORTED:
                cause = "called abort()"
            case _:
                cause = f"freed {number:#010x}, which is not from malloc, was freed already or was overrun"
        return RunFailedError("fault", f"{cause}, in {place}")

    def _shortage(self, wanted: int, read: Read) -> str:
        room = self._address("mb_heap_limit") - self._address("mb_heap_start")
        linked = self._profile.as_linked
        sharing = " and the stack" * (linked.data_bank == linked.stack_bank)
        return (
            f"the heap is full: {wanted:,} bytes were wanted when it had {self.heap_bytes(read):,}, and "
            f"{self._profile.name} has {room:,} for the heap{sharing}"
        )

    def _text(self, address: int) -> str:
        return printable(
            self._image.read(address, _MOST_TEXT_BYTES).partition(b"\0")[0].decode(errors="replace")
        )

    def _printed(self, read: Read) -> str:
        if (console := self._image.symbols.get("mb_console")) is None:
            return ""
        count, room = (
            int.from_bytes(read(console.address, _COUNT_BYTES), "little"),
            console.size - _COUNT_BYTES,
        )
        if not count:
            return ""
        ring = read(console.address + _COUNT_BYTES, room)
        kept = ring[:count] if count <= room else ring[count % room :] + ring[: count % room]
        lines = [printable(line.expandtabs()) for line in kept.decode(errors="replace").splitlines()]
        return "\n".join([f"[{count - room:,} earlier bytes are left out]"] * (count > room) + lines)
