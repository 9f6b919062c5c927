"""The host's view of firmware/runtime/mailbox.h."""

import struct
from typing import NamedTuple, Self

READY, FAULT, STOPPED_CLOCK, SURVEY_FULL = (bytes([number, 0xBE]) for number in range(4))
OPERATION_OFFSET, ARGUMENT_OFFSET = 0, 32
#: What mb_empty_operation itself takes. It is part of the measured overhead, and not of the harness's.
EMPTY_OPERATION_CYCLES = 3
#: mb_timed_call puts this, plus the register's number, into r4 to r11.
CANARY = 0xCA11EE00
_LAYOUT = struct.Struct("<Ii7I8I")
SIZE = _LAYOUT.size


class Mailbox(NamedTuple):
    operation: int
    returned: int
    cycles: int
    overhead: int
    fault_pc: int
    fault_status: int
    fault_address: int
    stopped_clock: int
    argument: int
    kept: tuple[int, ...]

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        fields = _LAYOUT.unpack(data)
        return cls._make([*fields[:9], fields[9:]])
