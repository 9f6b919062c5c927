"""What a commit measured, and which of its runs belong to one series."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median_low

from maskbench_core.errors import BadInputError, CannotRunError
from maskbench_core.model import Record
from maskbench_core.reading.values import Params
from maskbench_core.records.metrics import Modelled, TrackedMetric
from maskbench_core.records.results import Provenance, Result
from maskbench_core.records.specs import RunSpec
from maskbench_core.records.targets import target_named
from maskbench_core.sweeps.budgets import Budget
from maskbench_core.verdicts.commits import Commit
from maskbench_core.verdicts.leakage_tests import Tested
from maskbench_core.verdicts.proofs import Attempt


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

    @property
    def is_virtual_board(self) -> bool:
        """Only of a run with numbers: one that fails is `modelled` on a real board too."""
        return target_named(self.target).needs_board and self.provenance == "modelled"

    def differences(self, base: "Environment") -> str:
        changed = {name: (old, new) for (name, old), (_, new) in zip(base, self, strict=True) if old != new}
        if "profile" in changed:
            changed.pop("profile_hash", None)
        return ", ".join(f"{name} {shown(old)} to {shown(new)}" for name, (old, new) in changed.items())


def slot_of(case: Case, environment: Environment) -> str:
    """Shared by the series that follow one another when a toolchain or the model changes."""
    chosen = environment.model_dump(include={"target", "profile", "rng", "flags", "seed"})
    return short_hash(case.model_dump(exclude={"details", "workload"}), chosen)


def lineage_of(case: Case, environment: Environment) -> str:
    """Like a slot, but never shared by two runs of one commit."""
    return short_hash(slot_of(case, environment), case.details, environment.toolchain)


def shown(value: object) -> str:
    return " ".join(value) if isinstance(value, list) else str(value)[:24]


@dataclass(frozen=True)
class Measured:
    """One run of a commit."""

    case: Case
    environment: Environment
    spec: RunSpec
    result: Result
    run_id: int
    #: Of a base: its code with the seed and the generator of the head, where those differ.
    redrawn: "Measured | None" = None
    #: Of a head: its code under the leakage tests of earlier commits, where those differ.
    retests: tuple["Measured", ...] = ()

    @cached_property
    def case_key(self) -> str:
        """The same while a commit changes only how the case is made."""
        return short_hash(self.case.model_dump(exclude={"details", "workload"}))

    @cached_property
    def series_key(self) -> str:
        return short_hash(self.case.model_dump(), self.environment.model_dump())

    @cached_property
    def tested(self) -> Tested | None:
        return Tested.of(self.spec, self.result)

    @cached_property
    def proof(self) -> Attempt | None:
        return Attempt.of(self.spec, self.result)

    @property
    def is_ok(self) -> bool:
        return self.result.status == "ok"

    @property
    def known_answers(self) -> str | None:
        """Of a scheme folder that gives ours, and whose name would not make it fail without them."""
        is_told_by_them = self.is_ok and self.result.family != self.spec.family
        return f"known answers of {self.result.family}" if is_told_by_them else None

    def value(self, metric: TrackedMetric) -> int | None:
        if metric == "cycles" and self.result.cycle_samples:
            return median_low(self.result.cycle_samples)
        if metric == "random_bytes":
            return _random_bytes(self.result)
        value: int | None = getattr(self.result, metric)
        return value

    def steady_value(self, metric: TrackedMetric) -> int | None:
        """Under a board's generator, rejection sampling draws another number of words each time."""
        modelled = self.result.modelled
        return _random_bytes(modelled) if modelled and metric == "random_bytes" else self.value(metric)


def _random_bytes(counted: Result | Modelled) -> int | None:
    """A faster function can make another seed the one with the median cycles, and no draw is lost by that."""
    return counted.random_bytes if counted.median_random_bytes is None else counted.median_random_bytes


Run = tuple[RunSpec, Result, int]


def measured_runs(runs: Sequence[Run]) -> list[Measured]:
    """Of runs that are to be judged. What is not the commit's doing must never become its verdict."""
    for spec, result, _ in runs:
        if result.status == "cancelled":
            raise CannotRunError("the job was cancelled")
        if result.is_the_machines_failure:
            raise CannotRunError(result.error or "a run was lost")
        if result.status == "build_failed" and result.toolchain_version is None and not spec.prebuilt:
            raise CannotRunError(result.error or "there is no toolchain")
    return as_measured(runs)


def as_measured(runs: Sequence[Run]) -> list[Measured]:
    """Without the unsupported ones, and each in a series of its own."""
    runs = [run for run in runs if run[1].status != "unsupported"]
    plain = [as_one(run) for run in runs]
    counts = Counter(each.series_key for each in plain)
    seen: Counter[str] = Counter()
    distinct = []
    for run, each in zip(runs, plain, strict=True):
        named = as_one(run, by_sources=True) if counts[each.series_key] > 1 else each
        seen[named.series_key] += 1
        if (number := seen[named.series_key]) > 1:
            # Such as a bench that only adds a leakage test to another.
            details = named.case.details | {"bench": str(number)}
            named = replace(named, case=named.case.model_copy(update={"details": details}))
        distinct.append(named)
    return distinct


def as_one(run: Run, by_sources: bool = False) -> Measured:
    spec, result, run_id = run
    compiled = spec.own_code or spec.scheme_code
    details = spec.bindings | (compiled.defines if compiled else {})
    if spec.runs_on.is_circuit and not by_sources:
        # Bindings are what a commit changes of a circuit, so its series must go on across them.
        details = {}
    if by_sources:
        code = spec.own_code
        places = [*code.sources, *code.includes] if code else [*spec.variant_folders, spec.firmware]
        places += [spec.scheme_code.folder] if spec.scheme_code else []
        image = spec.prebuilt.file if spec.prebuilt else None
        command = " ".join(spec.build.command.split()) if spec.build else None
        details["from"] = " ".join(filter(None, (*places, command, image))) or "maskbench"
    case = Case(
        **{name: getattr(spec, name) for name in Case.model_fields if name != "details"}, details=details
    )
    environment = Environment(**{name: getattr(result, name) for name in Environment.model_fields})
    return Measured(case, environment, spec, result, run_id)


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
    #: A hash of a config from outside the repository, with its own files.
    wrapper: str = ""
