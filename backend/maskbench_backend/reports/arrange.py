"""Sorts results into panels and lines, so that no line mixes two environments or two workloads."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from maskbench_backend.models import Point
from maskbench_core.catalogue.bindings import applies, resolve, with_defaults
from maskbench_core.catalogue.circuits import AREA_METRICS, HARDWARE_METRICS, in_hardware
from maskbench_core.catalogue.loading import Catalogue
from maskbench_core.errors import BadInputError, unknown
from maskbench_core.records.specs import ELF_FAMILY, FUNCTION_FAMILY

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

PARAM = "param."
SUBJECT = ("variant", "origin", "bindings")
#: Their values speak for themselves.
_UNNAMED = ("family", *SUBJECT, "profile", "toolchain", "flags", "target", "provenance")


@dataclass(frozen=True)
class Row:
    """A result with its value in each dimension. A dimension is anything that can change a number."""

    point: Point
    at: dict[str, str]

    def key(self, dimensions: Iterable[str]) -> tuple[str, ...]:
        return tuple(self.at.get(each, "") for each in dimensions)

    @property
    def subject(self) -> str:
        details = ", ".join(filter(None, (self.at["origin"], self.at["bindings"])))
        return f"{self.point.variant} ({details})" if details else self.point.variant

    def describe(self, dimensions: Iterable[str]) -> str:
        is_virtual = self.point.target == "board" and self.point.provenance != "measured"
        at = self.at | {"target": "virtual board"} if is_virtual else self.at
        return " · ".join(_phrase(each, at[each]) for each in dimensions if at.get(each))

    def position(self, along: str) -> float | None:
        value = self.at.get(along, "")
        if along == "rng" and value == "free":
            return 0
        return float(value) if re.fullmatch(r"\d+(\.\d+)?", value) else None


@dataclass(frozen=True)
class Line:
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


def natural(texts: Iterable[str]) -> list[list[tuple[int, str]]]:
    """A sort key under which `bits = 8` comes before `bits = 16`."""
    pieces = (re.findall(r"(\d{1,18})|(\D+)", text) for text in texts)
    return [[(int(digits or -1), letters) for digits, letters in each] for each in pieces]


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def _sorted_groups(rows: Iterable[Row], dimensions: Sequence[str]) -> list[list[Row]]:
    groups = grouped(rows, lambda row: row.key(dimensions))
    return [groups[key] for key in sorted(groups, key=natural)]


def _phrase(dimension: str, value: str) -> str:
    if dimension in _UNNAMED:
        return value
    if dimension == "shares":
        return "1 share (unmasked)" if value == "1" else f"{value} shares (order {int(value) - 1})"
    if dimension == "rng" and value[0].isdigit():
        return f"rng {value} cycles/word"
    if dimension.startswith(PARAM):
        return f"{dimension.removeprefix(PARAM)} = {value}"
    if dimension == "model":
        return f"{'generators' if value.startswith('rtl') else 'cycle model'} {value}"
    return f"{dimension} {value}"


def _rebound(point: Point, catalogue: Catalogue) -> str:
    """The bindings that depart from the variant's own. Those vary with the shares, and split no line."""
    try:
        params = with_defaults(catalogue.family(point.family), point.params)
        shipped = resolve(catalogue, point.family, point.variant, point.shares, params, {})
        defaults = {path: node.variant.name for path, node in shipped.walk() if path}
    except (BadInputError, KeyError):  # the user's code, or a result that has outlived its variant
        defaults = {}

    def departs(key: str, serving: str) -> bool:
        # Where a family's callers get different variants, each key is a whole path.
        is_path = "." in key or any(other.endswith(f".{key}") for other in point.bindings)
        calls = [path for path in defaults if (".".join(path) == key if is_path else applies(key, path))]
        return {defaults[path] for path in calls} != {serving}

    return ", ".join(f"{key}={name}" for key, name in sorted(point.bindings.items()) if departs(key, name))


def points_for(metric: str, points: Sequence[Point]) -> list[Point]:
    """Hardware's or firmware's, whichever has the metric. Yosys's version decides nothing but area."""
    is_hardware = metric in HARDWARE_METRICS
    if not (chosen := [point for point in points if (point.target == "rtl") == is_hardware]):
        owner = "the rtl target" if is_hardware else "firmware"
        raise BadInputError(f"{metric} is a metric of {owner}, and none of these results is", key="metric")
    if is_hardware and metric not in AREA_METRICS:
        return [point.model_copy(update={"toolchain_version": None}) for point in chosen]
    return chosen


def to_rows(points: Sequence[Point], catalogue: Catalogue) -> list[Row]:
    """Two profiles of one name, such as a file before and after an edit, are two chips."""
    versions = grouped({(point.profile, point.profile_hash) for point in points}, lambda pair: pair[0])
    params = sorted({name for point in points for name in point.params})
    circuits = in_hardware(catalogue)
    has_zero_masks = any(point.rng == "zero" for point in points)

    def dimensions(point: Point) -> dict[str, str]:
        is_ambiguous, is_hardware = len(versions[point.profile]) > 1, point.target == "rtl"
        at = {
            "family": point.family,
            "variant": point.variant,
            "origin": point.origin or "",
            "shares": str(point.shares),
            **{PARAM + name: str(point.params.get(name, "")) for name in params},
            "bindings": _rebound(point, circuits if is_hardware else catalogue) if point.bindings else "",
            "profile": f"{point.profile} #{(point.profile_hash or '')[:6]}"
            if is_ambiguous
            else point.profile,
            "rng": point.rng,
            "toolchain": " ".join(filter(None, (point.toolchain, point.toolchain_version))),
            "flags": " ".join(point.flags),
            "target": point.target,
            "provenance": point.provenance,
            "model": point.model_version or "",
            "workload": str(point.workload),
            "seed": str(point.seed),
        }
        meaningless = {"profile": "", "seed": "", "rng": point.rng if has_zero_masks else ""}
        return at | meaningless if is_hardware else at

    return [Row(point, dimensions(point)) for point in points]


def dimension_named(typed: str, rows: Sequence[Row], option: str, *others: str) -> str:
    names = {each.removeprefix(PARAM): each for each in (*rows[0].at, *others)}
    if (name := typed.strip().lower().removeprefix(PARAM)) not in names:
        raise BadInputError(unknown("dimension", typed, names), key=option)
    return names[name]


def _caveats(points: Sequence[Point]) -> list[str]:
    ours = [each for each in points if each.family not in (FUNCTION_FAMILY, ELF_FAMILY)]
    unclaimed = any(each.shares > 1 and not each.claim for each in ours)
    return ["no security claim"] * unclaimed + ["not validated"] * any(
        each.validated is False for each in points
    )


def arrange(rows: Sequence[Row], along: str | None, panels_by: str) -> Arrangement:
    """Every dimension that varies goes into a panel's title or a line's label. The newest run counts.

    `panels_by` is `auto` (every environment apart), `none`, `line` (every line apart) or a dimension.
    """
    dimensions = [each for each in rows[0].at if each != along]
    varying = [each for each in dimensions if len({row.at[each] for row in rows}) > 1]
    settings = [each for each in varying if each not in SUBJECT]
    of_panel = {"auto": settings, "line": varying}.get(
        panels_by, [each for each in varying if each == panels_by]
    )
    of_context = [each for each in settings if each not in of_panel]
    subjects = grouped((group[0] for group in _sorted_groups(rows, SUBJECT)), lambda row: row.point.variant)
    contexts = [group[0].key(of_context) for group in _sorted_groups(rows, of_context)]

    def to_line(group: list[Row]) -> Line:
        name, siblings = group[0].subject, [row.subject for row in subjects[group[0].point.variant]]
        context = group[0].key(of_context)
        repeats = _sorted_groups(group, [along] if along else [])
        newest = [max(each, key=lambda row: row.point.run_id) for each in repeats]
        words = [name, group[0].describe(of_context), *_caveats([row.point for row in group])]
        return Line(
            " · ".join(filter(None, words)),
            context,
            contexts.index(context) * len(siblings) + siblings.index(name),
            newest,
        )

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
