"""What a run produced."""

from typing import Any, Literal, Self

from pydantic import model_validator

from maskbench_core.analyses.leakage.fields import LeakageFields
from maskbench_core.analyses.proof.report import ProofFields
from maskbench_core.analyses.table import ANALYSES
from maskbench_core.extensions import extended
from maskbench_core.model import Record
from maskbench_core.records.metrics import Metrics
from maskbench_core.records.specs import RunAxes, RunSpec

Status = Literal[
    "ok",
    "wrong_output",
    "build_failed",
    "does_not_fit",
    "unsupported",
    "fault",
    "timeout",
    "abi_violation",
    "cancelled",
    "lost",
]
Provenance = Literal["modelled", "measured", "published"]


class BoardFacts(Record):
    """The board that a run was on."""

    probe: str
    description: str
    chip: str
    #: The chip's own serial number, where its family has one that we know of.
    serial: str | None = None
    #: A virtual probe leads to the emulator, so its results are modelled.
    virtual: bool
    #: What the counter shows across a call of an empty function.
    overhead_cycles: int | None = None


class Conditions(Record):
    """What is known of a run, however it ended."""

    provenance: Provenance = "modelled"
    board: BoardFacts | None = None
    #: On the rtl target, the Yosys that synthesised it.
    toolchain_version: str | None = None
    model_version: str | None = None
    #: SHA-256 of the bytes loaded into the chip, or of the circuit.
    image_hash: str | None = None
    #: Changes with anything in the profile that can change a number.
    profile_hash: str | None = None
    clock_hz: int | None = None
    flash_wait_states: int | None = None
    #: Where the data and the stack were. Data in several banks lists them with commas.
    data_bank: str | None = None
    stack_bank: str | None = None
    #: False where the model has never been compared with a board under these conditions.
    validated: bool | None = None
    #: What a reader of the numbers should know.
    notes: list[str] = []
    #: Of a prebuilt image: r0 or the exit status, not judged, and what it printed.
    returned: int | None = None
    output: str | None = None


@extended(*(each.fields for each in ANALYSES.values()))
class Result(ProofFields, LeakageFields, Conditions, Metrics, RunAxes):
    status: Status
    error: str | None = None

    @model_validator(mode="after")
    def _only_ok_has_metrics(self) -> Self:
        if self.status != "ok" and any(getattr(self, name) is not None for name in Metrics.model_fields):
            raise ValueError(f"a result with status {self.status!r} cannot carry metrics")
        return self

    @classmethod
    def of(cls, spec: RunSpec, status: Status, **fields: Any) -> Self:
        """The result of `spec`, with its axes copied."""
        return cls(**{**spec.model_dump(include=set(RunAxes.model_fields)), "status": status, **fields})

    @property
    def is_the_machines_failure(self) -> bool:
        """Whether a worker, its tools, its disk or a board failed, which says nothing of the code."""
        return self.status == "lost"

    @property
    def is_unassessed(self) -> bool:
        """Whether the run is sound, and an analysis of it gave no verdict."""
        return self.status == "ok" and bool(self.error)

    @property
    def is_undecided(self) -> bool:
        """Whether an analysis of it neither passed nor failed."""
        return self.is_unassessed or any(
            each.verdict_of(self) in each.undecided for each in ANALYSES.values()
        )

    @property
    def verdict_or_status(self) -> str:
        verdicts = [each.verdict_of(self) for each in ANALYSES.values()]
        return " and ".join(filter(None, [*verdicts, "not assessed" * self.is_unassessed])) or self.status

    @property
    def is_finding(self) -> bool:
        """Whether this run fails its sweep."""
        fails = any(each.verdict_of(self) in each.failing for each in ANALYSES.values())
        return fails or self.status not in ("ok", "unsupported", "cancelled")


class Outcome(Record):
    """A result with what is kept beside it."""

    result: Result
    log: str = ""
    #: By file name: `firmware.elf`, `firmware.map`, `profile.json`.
    artifacts: dict[str, bytes] = {}
