"""What goes to the process that executes a run, and what comes back."""

from dataclasses import dataclass

from maskbench_core.results import Outcome
from maskbench_core.specs import RunSpec


@dataclass(frozen=True)
class Task:
    spec: RunSpec
    blobs: dict[str, bytes]
    require_sandbox: bool


@dataclass(frozen=True)
class Answer:
    """Has one of `outcome`, `refusal` and `crash`."""

    outcome: Outcome | None = None
    #: The message of an expected error.
    refusal: str | None = None
    is_bad_input: bool = False
    #: A summary line, then any details.
    crash: str | None = None
    is_worn_out: bool = False
