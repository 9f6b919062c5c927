"""The tables of metrics, targets, analyses and schemes, and the choices of a config, for the API."""

from typing import Any, get_args

from maskbench_core.analyses.table import ANALYSES
from maskbench_core.model import Record
from maskbench_core.reading.flags import OPTIMISATION_LEVELS
from maskbench_core.reading.values import NAMED_RNGS
from maskbench_core.records.metrics import METRICS, MetricName, randomness_beside
from maskbench_core.records.operations import TITLES, OperationName
from maskbench_core.records.results import Status
from maskbench_core.records.specs import ToolchainName
from maskbench_core.records.targets import EMULATOR, TARGETS
from maskbench_core.sweeps.config import DEFAULT_PROFILE
from maskbench_core.workloads.schemes import SCHEME_KINDS


class MetricEntry(Record):
    name: MetricName
    label: str
    unit: str
    #: Those that give it.
    targets: list[str]
    #: Between two commits, by default: `untracked`, `any`, `no_rise` or `no_change`.
    budget: str
    is_minor: bool
    remark: str
    note: str
    is_of_circuits: bool
    ignores_toolchain: bool
    #: Of a scheme's calls beside the main one: which.
    operation: OperationName | None
    #: What a trade-off sets it against, or itself if it counts randomness.
    randomness: MetricName | None


class TargetEntry(Record):
    name: str
    label: str
    is_circuit: bool
    is_exact: bool
    needs_board: bool
    model: str


class AnalysisEntry(Record):
    name: str
    title: str
    targets: list[str]
    verdict_field: str
    failing: list[str]
    badge_field: str
    fault_note: str
    #: The keys of its table in a bench, and the fields that it adds to a result.
    options: list[str]
    fields: list[str]


class SchemeEntry(Record):
    name: str
    heading: str
    #: By the field of a result that has its cycles.
    other_operations: dict[str, str]


class Capabilities(Record):
    metrics: list[MetricEntry]
    targets: list[TargetEntry]
    analyses: list[AnalysisEntry]
    schemes: list[SchemeEntry]
    operations: dict[OperationName, str] = TITLES
    statuses: list[str] = list(get_args(Status))
    rngs: list[str] = list(NAMED_RNGS)
    toolchains: list[str] = list(get_args(ToolchainName))
    optimisation_levels: list[str] = list(OPTIMISATION_LEVELS)
    default_profile: str = DEFAULT_PROFILE
    default_target: str = EMULATOR.name


def _entry(model: type[Record], row: Any, **given: Any) -> Any:
    return model(**{name: getattr(row, name) for name in model.model_fields if name not in given}, **given)


def capabilities() -> Capabilities:
    return Capabilities(
        metrics=[
            _entry(MetricEntry, each, name=name, randomness=randomness_beside(name))
            for name, each in METRICS.items()
        ],
        targets=[_entry(TargetEntry, each) for each in TARGETS.values()],
        analyses=[
            _entry(
                AnalysisEntry,
                each,
                targets=list(each.assessors),
                options=list(each.options.model_fields),
                fields=list(each.fields.model_fields),
            )
            for each in ANALYSES.values()
        ],
        schemes=[
            _entry(SchemeEntry, each, heading=each.heading or each.name) for each in SCHEME_KINDS.values()
        ],
    )
