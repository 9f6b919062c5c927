"""Drives our firmware on a chip, through the mailbox."""

import struct
import time
from dataclasses import dataclass

from maskbench_core.chips.boards import BoardError
from maskbench_core.chips.profiles import GENERIC_PLATFORM, Profile
from maskbench_worker.emulator.machine import THUMB
from maskbench_worker.emulator.platforms import PLATFORMS
from maskbench_worker.failure import RunFailedError
from maskbench_worker.hosting import Host
from maskbench_worker.image.elf import Image
from maskbench_worker.targets.board import diagnosis, mailbox
from maskbench_worker.targets.board.link import Link
from maskbench_worker.targets.board.mailbox import Mailbox
from maskbench_worker.targets.board.stopwatch import COUNTER_START, Stopwatch

_DWT_CYCCNT = 0xE000_1004
_XPSR_THUMB = 1 << 24
_ACR_CACHES, _ACR_CACHE_RESETS = 0x600, 0x1800
_BOOT_SECONDS = 10
#: Between reads of the counter. Otherwise only DHCSR is polled, which shares no bus with the code.
_SAMPLE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 0.005
_MAX_OVERHEAD_CYCLES = 200


class ChipResetError(BoardError):
    """The firmware has started afresh, and waits where it would after the call."""


class ImplausibleCountError(RunFailedError):
    def __init__(self, message: str) -> None:
        super().__init__("fault", f"implausible cycle count: {message}")


@dataclass(frozen=True)
class Allowance:
    """How long a call may take, in cycles."""

    limit: int
    #: After this many its time no longer counts, so the host may look into why it is slow.
    overdue: int = 0
    #: Where the limit comes from.
    origin: str = "max_cycles"


HOUSEKEEPING = Allowance(20_000_000, origin="of the harness")


@dataclass(frozen=True)
class Returned:
    value: int
    #: From the operation's first instruction through its return.
    cycles: int
    #: r4 to r11.
    kept: tuple[int, ...]


def flash_contents(image: Image) -> tuple[int, bytes]:
    """Where the image starts, and all its bytes, with gaps left erased."""
    loaded = sorted((segment.load_address, segment.data) for segment in image.segments if segment.data)
    contents = bytearray()
    for address, data in loaded:
        contents += b"\xff" * (address - loaded[0][0] - len(contents)) + data
    return loaded[0][0], bytes(contents)


class Firmware:
    """An image on a chip."""

    def __init__(self, link: Link, image: Image, profile: Profile) -> None:
        self.link, self.image, self.profile = link, image, profile
        self.host = Host(image, profile)
        self.origin, self.contents = flash_contents(image)
        self.overhead = self._cold_overhead = 0
        self._acr = PLATFORMS[profile.platform].flash_acr
        self._has_flash_caches = bool(profile.flash_wait_states and self._acr)
        #: Whether an error of the chip's RNG can be what holds a call up.
        self.uses_rng = profile.platform != GENERIC_PLATFORM
        self._flashed = b""
        self._ready_at = 0

    def address(self, symbol: str) -> int:
        if symbol not in self.image.symbols:
            raise RunFailedError("build_failed", f"the image has no symbol {symbol!r}")
        return self.image.symbols[symbol].address

    def flash(self, contents: bytes | None = None) -> None:
        """The image, or a patched copy of it."""
        contents = contents or self.contents
        if contents != self._flashed:
            self.link.flash(self.origin, contents)
            self._flashed = contents

    def check_flash(self) -> None:
        self.link.halt()
        if not self.link.holds(self.origin, self._flashed):
            raise BoardError("the flash changed during the run; is another program using the board?")

    def boot(self) -> None:
        self.link.reset_and_halt()
        # The chip may have chosen its boot loader: by its BOOT0 pin, or as it had no code at power-on.
        stack_top, reset = struct.unpack_from("<2I", self.contents)
        self.link.set_registers({"sp": stack_top, "pc": reset & ~THUMB, "xpsr": _XPSR_THUMB})
        self.link.resume()
        deadline = time.monotonic() + _BOOT_SECONDS
        while not self.link.has_stopped():
            if time.monotonic() > deadline:
                where = self._halt_and_locate()
                if self._is_in_constructors():
                    self.check_rng()
                    raise RunFailedError("timeout", f"a constructor did not return; it is in {where}")
                raise BoardError(f"the firmware did not finish starting; it is in {where}")
            time.sleep(_LONGEST_PAUSE_SECONDS / 5)
        self._ready_at = 0
        try:
            self.overhead = self._mailbox_when_ready().overhead
        except RunFailedError as failure:
            if self._is_in_constructors():
                raise
            raise BoardError(
                f"the firmware did not start: {failure.message}. Is the profile right?"
            ) from None
        if not mailbox.EMPTY_OPERATION_CYCLES < self.overhead <= _MAX_OVERHEAD_CYCLES:
            raise BoardError(f"the cycle counter does not work: it gave {self.overhead:,} for an empty call")
        self._cold_overhead = self.overhead
        if self._has_flash_caches:
            empty = self.call(self.address("mb_empty_operation"), HOUSEKEEPING, cold=True)
            # The empty function's own wait for its line of flash is not the harness's.
            self._cold_overhead += (
                empty.cycles - mailbox.EMPTY_OPERATION_CYCLES - self.profile.flash_wait_states
            )

    def _is_in_constructors(self) -> bool:
        """They are the only part of start-up whose failure is the code's, and not the board's."""
        operation = self.link.read_word(self.address("mb_mailbox") + mailbox.OPERATION_OFFSET)
        return operation == self.address("mb_run_constructors") | THUMB

    def set_argument(self, address: int) -> None:
        self.link.write_word(self.address("mb_mailbox") + mailbox.ARGUMENT_OFFSET, address)

    def run(self, symbol: str) -> Returned:
        """One of the harness's own operations."""
        return self.call(self.address(symbol), HOUSEKEEPING)

    def call(self, entry: int, allowance: Allowance, *, cold: bool = False) -> Returned:
        """If `cold`, it starts with empty flash caches, as in the emulator."""
        link = self.link
        if cold and self._has_flash_caches:
            self._empty_flash_caches()
        link.write_word(self.address("mb_mailbox") + mailbox.OPERATION_OFFSET, entry | THUMB)
        # A core that is resumed at a BKPT stops there again.
        link.set_registers({"pc": self._ready_at + len(mailbox.READY)})
        link.write_word(_DWT_CYCCNT, COUNTER_START)
        before = time.monotonic()
        link.resume()
        watch = Stopwatch(self.profile.clock_hz, before, time.monotonic())
        self._wait(watch, allowance)
        box = self._mailbox_when_ready()
        if box.operation != entry | THUMB:
            raise ChipResetError(
                "the chip was reset during the call; is its supply steady, and no watchdog on?"
            )
        watch.sample(link.read_word(_DWT_CYCCNT), time.monotonic())
        counted = watch.unwrap(box.cycles)
        if counted is None or counted < self.overhead - 1 or counted > allowance.limit + COUNTER_START // 2:
            raise ImplausibleCountError(f"the counter gave {box.cycles:,}; does the code write to DWT?")
        cycles = counted - (self._cold_overhead if cold else self.overhead) + mailbox.EMPTY_OPERATION_CYCLES
        if cycles < 1:
            raise ImplausibleCountError(f"{counted:,}, less than an empty call takes")
        if cycles > allowance.limit:
            raise RunFailedError("timeout", f"took {cycles:,} cycles, {_past(allowance)}")
        if not link.facts.virtual:
            watch.check_clock()
        return Returned(box.returned, cycles, box.kept)

    def _empty_flash_caches(self) -> None:
        """They can be reset only while they are off."""
        setting = self.link.read_word(self._acr)
        off = setting & ~_ACR_CACHES
        for value in (off, off | _ACR_CACHE_RESETS, off, setting):
            self.link.write_word(self._acr, value)

    def _wait(self, watch: Stopwatch, allowance: Allowance) -> None:
        while True:
            asked_at = time.monotonic()
            if self.link.has_stopped():
                return
            watch.seen_running_at = asked_at
            # A virtual chip runs only while it is polled, and at no fixed speed.
            if asked_at - watch.sampled_at < _SAMPLE_SECONDS and not self.link.facts.virtual:
                time.sleep(min((asked_at - watch.latest_start) / 10, _LONGEST_PAUSE_SECONDS))
                continue
            is_counting = watch.sample(self.link.read_word(_DWT_CYCCNT), time.monotonic()) > 0
            if watch.cycles > allowance.overdue:
                self.check_rng()
            if (watch.cycles > allowance.limit or not is_counting) and not self.link.has_stopped():
                state = (
                    f"still running {_past(allowance)}" if is_counting else "asleep, or has stopped CYCCNT"
                )
                raise RunFailedError("timeout", f"{state}, in {self._halt_and_locate()}")

    def check_rng(self) -> None:
        if self.uses_rng and (failure := diagnosis.rng_failure(self.link.read_word(diagnosis.RNG_STATUS))):
            self.link.halt()
            raise failure

    def _halt_and_locate(self) -> str:
        self.link.halt()
        return str(self.image.locate(self.link.registers(["pc"])[0]))

    def _mailbox_when_ready(self) -> Mailbox:
        link = self.link
        if link.is_locked_up():
            link.halt()
            (sp,) = link.registers(["sp"])
            raise RunFailedError(
                "fault",
                f"the core locked up: a fault could not be handled, with the stack pointer at {sp:#010x}",
            )
        (pc,) = link.registers(["pc"])
        box = Mailbox.unpack(link.read(self.address("mb_mailbox"), mailbox.SIZE))
        instruction = self.image.read(pc, len(mailbox.READY))
        # The measured code may hold a BKPT 0 of its own.
        if instruction != mailbox.READY or self._ready_at not in (0, pc):
            stop = diagnosis.unexpected_stop(instruction, pc, box, self.image, self.profile)
            raise self.host.explained(stop, link.read) if isinstance(stop, RunFailedError) else stop
        self._ready_at = pc
        return box


def _past(allowance: Allowance) -> str:
    return f"past the limit of {allowance.limit:,} cycles ({allowance.origin})"
