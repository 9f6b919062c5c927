"""What a run produced."""

from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from maskbench_core.analyses.leakage.coverage import coverage_of
from maskbench_core.analyses.leakage.report import LeakageReport, Verdict
from maskbench_core.analyses.profiling import Component
from maskbench_core.model import Record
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


class Modelled(Record):
    """What the emulator gives for the image and inputs of a board's run."""

    model_version: str
    cycles: int
    instructions: int
    rng_wait_cycles: int
    random_bytes: int
    median_random_bytes: int | None = None
    stack_bytes: int
    components: list[Component] | None = None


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


class Metrics(Record):
    """The numbers of a run. All are None unless its status is `ok`."""

    cycles: int | None = None
    #: The spread over the seeds; every other metric belongs to the seed with the median cycles.
    cycles_min: int | None = None
    cycles_max: int | None = None
    #: On a board, the cycles of each repetition.
    cycle_samples: list[int] | None = None
    #: On a board: the emulator's numbers, and its cycles divided by the board's, less 1.
    modelled: Modelled | None = None
    model_error: float | None = None
    instructions: int | None = None
    rng_wait_cycles: int | None = None
    random_bytes: int | None = None
    #: The median over the seeds, where it is not `random_bytes`. It does not depend on which seed is slowest.
    median_random_bytes: int | None = None
    #: Draws modulo an arithmetic modulus, and the part of `random_bytes` that they cost.
    random_draws_mod_q: int | None = None
    random_bytes_mod_q: int | None = None
    stack_bytes: int | None = None
    code_bytes: int | None = None
    static_ram_bytes: int | None = None
    components: list[Component] | None = None
    #: Of a KEM: its decapsulation at one share in the same environment, and `cycles` divided by that.
    unmasked_cycles: int | None = None
    overhead: float | None = None
    #: Its other operations, none of them masked. Only ML-KEM checks keys.
    keygen_cycles: int | None = None
    encaps_cycles: int | None = None
    key_check_cycles: int | None = None
    public_key_check_cycles: int | None = None
    #: The cases of the user's known-answer file, all of which passed.
    vectors_passed: int | None = None
    #: Of the rtl target, which has no others: clocks from an input to its output, and masks in each clock.
    latency: int | None = None
    random_bits: int | None = None
    #: From its synthesis. LUTs are of the Xilinx 7 series; cells and depth count generic two-input gates.
    flip_flops: int | None = None
    luts: int | None = None
    cells: int | None = None
    logic_depth: int | None = None


class Result(Metrics, RunAxes):
    status: Status
    error: str | None = None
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
    #: Of a leakage test. Where an `ok` run could not be assessed they are None, and `error` says why.
    verdict: Verdict | None = None
    max_t: float | None = None
    threshold: float | None = None
    traces: int | None = None
    leakage: LeakageReport | None = None
    #: True unless the test covered the whole call, under all models, at every tuple of up to `order` samples.
    partial: bool | None = Field(None, validate_default=True)
    #: One sentence on what it did cover.
    covers: str | None = Field(None, validate_default=True)

    @field_validator("partial", "covers")
    @classmethod
    def _follows_from_the_report(cls, _given: Any, info: ValidationInfo) -> Any:
        report, shares = info.data.get("leakage"), info.data.get("shares")
        return getattr(coverage_of(report, shares), str(info.field_name)) if report and shares else None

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
        """Whether the run is sound, and its leakage test gave no verdict."""
        return self.status == "ok" and bool(self.error)

    @property
    def verdict_or_status(self) -> str:
        return self.verdict or ("not assessed" if self.is_unassessed else self.status)

    @property
    def is_finding(self) -> bool:
        """Whether this run fails its sweep."""
        return self.status not in ("ok", "unsupported", "cancelled") or self.verdict == "leak"


class Outcome(Record):
    """A result with what is kept beside it."""

    result: Result
    log: str = ""
    #: By file name: `firmware.elf`, `firmware.map`, `profile.json`.
    artifacts: dict[str, bytes] = {}
