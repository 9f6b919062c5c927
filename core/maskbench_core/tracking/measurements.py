"""What a commit measured, and which of its runs belong to one series."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median_low

from maskbench_core.errors import BadInputError, CannotRunError
from maskbench_core.model import Record
from maskbench_core.results import Provenance, Result
from maskbench_core.specs import Params, RunSpec
from maskbench_core.tracking.budgets import Budget, Metric
from maskbench_core.tracking.git import Commit


def short_hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


class Case(Record):
    family: str
    variant: str
    shares: int
    params: Params
    workload: int
    #: What else tells it apart: its bindings, or a function's defines.
    details: dict[str, str]

    @property
    def label(self) -> str:
        name = self.variant if self.family == "function" else f"{self.family} {self.variant}"
        return ", ".join(
            [name, f"{self.shares} shares", *(f"{key}={value}" for key, value in self.params.items())]
        )


class Environment(Record):
    provenance: Provenance
    target: str
    profile: str
    profile_hash: str | None
    rng: str
    toolchain: str | None
    toolchain_version: str | None
    flags: list[str]
    model_version: str | None
    seed: int

    def differences(self, base: "Environment") -> str:
        changed = {name: (old, new) for (name, old), (_, new) in zip(base, self, strict=True) if old != new}
        if "profile" in changed:
            changed.pop("profile_hash", None)
        return ", ".join(f"{name} {shown(old)} to {shown(new)}" for name, (old, new) in changed.items())


def shown(value: object) -> str:
    return " ".join(value) if isinstance(value, list) else str(value)[:24]


@dataclass(frozen=True)
class Measured:
    """One run of a commit."""

    case: Case
    environment: Environment
    result: Result
    run_id: int

    @cached_property
    def case_key(self) -> str:
        """The same while a commit changes only how the case is made."""
        return short_hash(self.case.model_dump(exclude={"details", "workload"}))

    @cached_property
    def series_key(self) -> str:
        return short_hash(self.case.model_dump(), self.environment.model_dump())

    @property
    def is_ok(self) -> bool:
        return self.result.status == "ok"

    def value(self, metric: Metric) -> int | None:
        if metric == "cycles" and self.result.cycle_samples:
            return median_low(self.result.cycle_samples)
        value: int | None = getattr(self.result, metric)
        return value


def measured_runs(runs: Sequence[tuple[RunSpec, Result, int]]) -> list[Measured]:
    """Without the unsupported ones. What is not the commit's doing must never become its verdict."""
    runs = [run for run in runs if run[1].status != "unsupported"]
    for spec, result, _ in runs:
        if result.status == "cancelled":
            raise CannotRunError("the job was cancelled")
        if result.was_lost_by_a_board:
            raise CannotRunError(result.error or "a board failed")
        if result.status == "build_failed" and result.toolchain_version is None and not spec.prebuilt:
            raise CannotRunError(result.error or "there is no toolchain")
    plain = [_measured(*run, by_sources=False) for run in runs]
    counts = Counter(each.series_key for each in plain)
    return [
        _measured(*run, by_sources=True) if counts[each.series_key] > 1 else each
        for run, each in zip(runs, plain, strict=True)
    ]


def _measured(spec: RunSpec, result: Result, run_id: int, by_sources: bool) -> Measured:
    details = spec.bindings | (spec.own_code.defines if spec.own_code else {})
    if spec.target == "rtl" and not by_sources:
        # Bindings are what a commit changes of a circuit, so its series must go on across them.
        details = {}
    if by_sources:
        code = spec.own_code
        places = [*code.sources, *code.includes] if code else [*spec.variant_folders, spec.firmware]
        image = spec.prebuilt.file if spec.prebuilt else None
        details["from"] = " ".join(filter(None, (*places, image))) or "maskbench"
    case = Case(
        **{name: getattr(spec, name) for name in Case.model_fields if name != "details"}, details=details
    )
    environment = Environment(**{name: getattr(result, name) for name in Environment.model_fields})
    return Measured(case, environment, result, run_id)


@dataclass(frozen=True)
class Side:
    """A commit as measured. The working tree is a commit with an empty `sha`."""

    commit: Commit
    runs: Sequence[Measured] = ()
    budgets: Sequence[Budget] = ()
    pinned: str | None = None
    job_id: int | None = None
    #: Why its config gave no runs.
    error: BadInputError | None = None
    notes: list[str] = field(default_factory=list)
