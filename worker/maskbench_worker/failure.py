"""How any stage of a run ends it without a number."""

import os
import signal
import tempfile
from pathlib import Path
from typing import Self

from maskbench_core.errors import BadInputError, MaskbenchError
from maskbench_core.records.results import Outcome, Status

#: With less free space than this, a disk counts as full.
WORKING_ROOM_BYTES = 16 << 20


class RunFailedError(Exception):
    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status: Status = status
        self.message = message
        #: What the code had printed by then.
        self.printed = ""


class MachineError(MaskbenchError):
    """The machine failed, which says nothing of the code. The run is tried again, and at last is `lost`."""

    @classmethod
    def killed(cls, program: str, number: int) -> Self:
        return cls(f"{program} was killed by signal {number} ({signal.strsignal(number)})")


def require_room(folder: Path, size: int) -> None:
    """It writes that much, because only that meets quotas too, and at random, for disks that compress."""
    block = os.urandom(1 << 20)
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.writelines([block] * -(-size // len(block)))
    except OSError as error:
        raise MachineError(f"cannot write to {folder.parent}: {error.strerror}") from None


class RefusedTestError(BadInputError):
    """Bad input to an analysis of a sound run. Where nobody waits for the error, `outcome` is stored."""

    def __init__(self, cause: BadInputError, outcome: Outcome) -> None:
        super().__init__(cause.message, key=cause.key)
        self.outcome = outcome
