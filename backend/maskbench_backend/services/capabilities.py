"""The tables of metrics, targets and analyses, as the API sends them."""

from typing import Any

from maskbench_core.analyses.table import ANALYSES
from maskbench_core.model import Record
from maskbench_core.records.metrics import METRICS
from maskbench_core.records.targets import TARGETS


class MetricEntry(Record):
    name: str
    label: str
    unit: str
    #: Those that give it.
    targets: list[str]
    #: Between two commits, by default: `untracked`, `any`, `no_rise` or `no_change`.
    budget: str
    needs_synthesis: bool


class TargetEntry(Record):
    name: str
    label: str
    is_circuit: bool
    is_exact: bool
    needs_board: bool


class AnalysisEntry(Record):
    name: str
    title: str
    targets: list[str]
    verdict_field: str
    failing: list[str]
    badge_field: str


class Capabilities(Record):
    metrics: list[MetricEntry]
    targets: list[TargetEntry]
    analyses: list[AnalysisEntry]


def capabilities() -> Capabilities:
    tables: dict[str, Any] = {
        "metrics": [vars(each) | {"name": name} for name, each in METRICS.items()],
        "targets": [vars(each) for each in TARGETS.values()],
        "analyses": [vars(each) | {"targets": list(each.assessors)} for each in ANALYSES.values()],
    }
    return Capabilities(**tables)
