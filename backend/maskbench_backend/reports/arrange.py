"""Sorts results into panels and lines, so that no line mixes two environments or two workloads."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from maskbench_backend.models import DimensionValue, Plot, Point
from maskbench_backend.reports.dimensions import PARAM, SUBJECT, natural
from maskbench_core.errors import BadInputError, unknown
from maskbench_core.records.metrics import METRICS

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)
_NO_VALUE = DimensionValue(text="", phrase="", position=None)


@dataclass(frozen=True)
class Row:
    """A result with its value in each dimension."""

    point: Point
    at: Mapping[str, DimensionValue]

    def key(self, dimensions: Iterable[str]) -> tuple[str, ...]:
        return tuple(self.at[each].text for each in dimensions)

    @property
    def code(self) -> tuple[str, str]:
        """What has a colour and a marker of its own."""
        return self.point.variant, self.at["origin"].text

    def describe(self, dimensions: Iterable[str]) -> str:
        return " · ".join(filter(None, (self.at[each].phrase for each in dimensions)))


@dataclass(frozen=True)
class Line:
    name: str
    #: The name with the caveats of its results.
    label: str
    #: Equal for the lines of a panel that did the same work in the same environment.
    context: tuple[str, ...]
    #: Tells the lines of one variant apart.
    pattern: int
    rows: list[Row]


@dataclass(frozen=True)
class Arrangement:
    panels: list[tuple[str, list[Line]]]
    #: What every result has in common.
    shared: str

    @property
    def rows(self) -> list[Row]:
        return [row for _, lines in self.panels for line in lines for row in line.rows]


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def _sorted_groups(rows: Iterable[Row], dimensions: Sequence[str]) -> list[list[Row]]:
    groups = grouped(rows, lambda row: row.key(dimensions))
    return [groups[key] for key in sorted(groups, key=lambda key: list(map(natural, key)))]


def rows_for(metric: str, plot: Plot) -> list[Row]:
    """The results that have the metric, or whose target gives it."""
    targets = METRICS[metric].targets
    if not (
        chosen := [
            each for each in plot.points if each.target in targets or getattr(each, metric) is not None
        ]
    ):
        owner = f"the {' or '.join(targets)} target"
        raise BadInputError(f"{metric} is a metric of {owner}, and none of these results is", key="metric")
    values = {each.name: {value.text: value for value in each.values} for each in plot.dimensions}
    ignored = {"toolchain": _NO_VALUE} if METRICS[metric].ignores_toolchain else {}
    return [
        Row(point, {name: each[point.labels.at.get(name, "")] for name, each in values.items()} | ignored)
        for point in chosen
    ]


def dimension_named(typed: str, rows: Sequence[Row], option: str, *others: str) -> str:
    names = {each.removeprefix(PARAM): each for each in (*rows[0].at, *others)}
    if (name := typed.strip().lower().removeprefix(PARAM)) not in names:
        raise BadInputError(unknown("dimension", typed, names), key=option)
    return names[name]


def arrange(rows: Sequence[Row], along: str | None, panels_by: str) -> Arrangement:
    """Every dimension that varies goes into a panel's title or a line's label. The newest run counts.

    `panels_by` is `auto` (every environment apart), `none`, `line` (every line apart) or a dimension.
    """
    dimensions = [each for each in rows[0].at if each != along]
    varying = [each for each in dimensions if len({row.at[each].text for row in rows}) > 1]
    settings = [each for each in varying if each not in SUBJECT]
    # A scheme folder has pqm4's optimisation level and our variants have ours, and each is shown at its own.
    has_own_flags = len(grouped(rows, lambda row: row.key([*SUBJECT, "flags"]))) == len(
        grouped(rows, lambda row: row.key(SUBJECT))
    )
    of_panel = {
        "auto": [each for each in settings if not (each == "flags" and has_own_flags)],
        "line": varying,
    }.get(panels_by, [each for each in varying if each == panels_by])
    of_context = [each for each in settings if each not in of_panel]
    subjects = grouped((group[0] for group in _sorted_groups(rows, SUBJECT)), lambda row: row.point.variant)
    contexts = [group[0].key(of_context) for group in _sorted_groups(rows, of_context)]

    def to_line(group: list[Row]) -> Line:
        siblings = [row.key(SUBJECT) for row in subjects[group[0].point.variant]]
        context = group[0].key(of_context)
        repeats = _sorted_groups(group, [along] if along else [])
        newest = [max(each, key=lambda row: row.point.run_id) for each in repeats]
        name = " · ".join(filter(None, (group[0].point.labels.subject, group[0].describe(of_context))))
        caveats = sorted({caveat for row in group for caveat in row.point.labels.caveats})
        pattern = contexts.index(context) * len(siblings) + siblings.index(group[0].key(SUBJECT))
        return Line(name, " · ".join([name, *caveats]), context, pattern, newest)

    panels = []
    for group in _sorted_groups(rows, of_panel):
        lines = [to_line(each) for each in _sorted_groups(group, [*SUBJECT, *of_context])]
        words = (
            [lines[0].label, group[0].describe(settings)]
            if panels_by == "line"
            else [group[0].describe(of_panel)]
        )
        panels.append((" · ".join(filter(None, words)), lines))
    constant = [each for each in dimensions if each not in (*varying, "family", "provenance", *SUBJECT)]
    return Arrangement(panels, rows[0].describe(constant))
