"""What goes to the process that executes a run, and what comes back."""

from dataclasses import dataclass

from maskbench_core.chips.boards import BoardStatus, Condition, ProbeChoice
from maskbench_core.chips.profiles import Profile
from maskbench_core.records.results import Outcome
from maskbench_core.records.specs import RunSpec


@dataclass(frozen=True)
class Task:
    spec: RunSpec
    blobs: dict[str, bytes]
    require_sandbox: bool
    probe: str | None = None


@dataclass(frozen=True)
class Inspection:
    """A look at a board. pyOCD and its USB drivers stay out of the process that serves."""

    choice: ProbeChoice
    candidates: list[Profile]
    #: Whether to flash and run the self-test too.
    is_check: bool = False


@dataclass(frozen=True)
class Checkup:
    """Asks whether this machine can carry out any run at all. An empty answer means that it can."""


Request = Task | Inspection | Checkup


@dataclass(frozen=True)
class Answer:
    """Has one of `outcome`, `board`, `refusal` and `crash`. A refused leakage test leaves an outcome too."""

    outcome: Outcome | None = None
    board: BoardStatus | None = None
    #: The message of an expected error.
    refusal: str | None = None
    is_bad_input: bool = False
    #: Whether the refusal is a BoardError, and its condition.
    is_board_error: bool = False
    condition: Condition | None = None
    #: A summary line, then any details.
    crash: str | None = None
    is_worn_out: bool = False
    #: Files that the process relies on were written to, so it cannot tell what a result would come from.
    is_outdated: bool = False
