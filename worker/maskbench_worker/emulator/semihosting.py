"""Arm semihosting, enough for a C library to print and exit. Firmware never reaches the host's files."""

from enum import IntEnum

from maskbench_worker.emulator.chip import MAX_OUTPUT_BYTES
from maskbench_worker.emulator.machine import Machine
from maskbench_worker.failure import RunFailedError

INSTRUCTION = b"\xab\xbe"  # BKPT 0xAB
_MAX_CALLS = 2 * MAX_OUTPUT_BYTES
_FAILED = 0xFFFF_FFFF
_CONSOLE_NAME, _CONSOLE_HANDLE = b":tt", 1
_APPLICATION_EXIT = 0x20026


class _Call(IntEnum):
    OPEN = 0x01
    CLOSE = 0x02
    WRITEC = 0x03
    WRITE0 = 0x04
    WRITE = 0x05
    READ = 0x06
    READC = 0x07
    ISTTY = 0x09
    FLEN = 0x0C
    CLOCK = 0x10
    TIME = 0x11
    ERRNO = 0x13
    HEAPINFO = 0x16
    EXIT = 0x18
    EXIT_EXTENDED = 0x20
    ELAPSED = 0x30
    TICKFREQ = 0x31


#: Zeros from HEAPINFO, which leaves its block alone, tell start-up code to use the linker's symbols.
_FIXED_ANSWERS = {_Call.CLOSE: 0, _Call.ISTTY: 1, _Call.FLEN: 0, _Call.ERRNO: 0, _Call.HEAPINFO: 0}


class Semihost:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._calls = 0
        #: Set once the firmware has exited.
        self.exit_status: int | None = None

    def serve(self) -> None:
        """Answers the call in r0 and r1."""
        self._calls += 1
        if self._calls > _MAX_CALLS:
            raise RunFailedError("timeout", f"still running after {_MAX_CALLS:,} semihosting calls")
        registers = self._machine.registers
        registers[0] = self._answer(registers[0], registers[1])

    def _answer(self, call: int, block: int) -> int:
        machine = self._machine

        def argument(position: int) -> int:
            return machine.read_word(block + 4 * position)

        match call:
            case _Call.OPEN:
                is_console = argument(2) == len(_CONSOLE_NAME) and self._text(argument(0)) == _CONSOLE_NAME
                return _CONSOLE_HANDLE if is_console else _FAILED
            case _Call.WRITEC:
                machine.chip.print(machine.read(block, 1))
            case _Call.WRITE0:
                machine.chip.print(self._text(block))
            case _Call.WRITE:
                machine.chip.print(machine.read(argument(1), argument(2)))
            case _Call.READ:
                return argument(2)  # end of file: every byte is left unread
            case _Call.READC:
                raise RunFailedError("timeout", "waits for input through semihosting")
            case _Call.CLOCK | _Call.TIME:
                return machine.cycles * (100 if call == _Call.CLOCK else 1) // max(machine.clocks.core_hz, 1)
            case _Call.ELAPSED:
                machine.write(block, machine.cycles.to_bytes(8, "little"))
            case _Call.TICKFREQ:
                return machine.clocks.core_hz
            case _Call.EXIT:
                self._exit(block, 0)
            case _Call.EXIT_EXTENDED:
                self._exit(argument(0), argument(1))
            case _:
                return next((answer for known, answer in _FIXED_ANSWERS.items() if known == call), _FAILED)
        return 0

    def _exit(self, reason: int, status: int) -> None:
        if reason != _APPLICATION_EXIT:
            raise RunFailedError("fault", f"aborted through semihosting, with reason {reason:#x}")
        self.exit_status = status - (status >> 31 << 32)

    def _text(self, address: int) -> bytes:
        text = bytearray()
        while len(text) <= MAX_OUTPUT_BYTES and (byte := self._machine.read(address + len(text), 1)) != b"\0":
            text += byte
        return bytes(text)
