"""What the views compute from results: ratios, fronts, crossings and components."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import methodcaller
from typing import Any

from maskbench_backend.reports.arrange import Row, grouped
from maskbench_backend.reports.dimensions import COMPARABLE, SUBJECT
from maskbench_backend.reports.model import FigurePoint
from maskbench_core.errors import BadInputError, unknown

Measure = Callable[[Row], float | None]


def _relative_to(references: Sequence[Row], ignored: Sequence[str], metric: str) -> Measure:
    """Divides by the newest reference that agrees with a row in all dimensions but `ignored`."""

    def key(row: Row) -> tuple[str, ...]:
        return row.key(each for each in row.at if each not in ignored)

    oldest_first = sorted(references, key=lambda row: row.point.run_id)
    values = {key(row): getattr(row.point, metric) for row in oldest_first}

    def measure(row: Row) -> float | None:
        value, reference = getattr(row.point, metric), values.get(key(row))
        return value / reference if value is not None and reference else None

    return measure


def ratio_to(baseline: str | None, rows: Sequence[Row], metric: str) -> Measure:
    subjects = grouped(rows, lambda row: row.point.labels.subject)
    references: dict[str, tuple[list[Row], Sequence[str]]] = {
        name: (subjects[name], SUBJECT) for name in sorted(subjects)
    }
    for dimension in (each for each in COMPARABLE if len({row.at[each].text for row in rows}) > 1):
        for phrase, alike in grouped(rows, methodcaller("describe", [dimension])).items():
            references.setdefault(phrase, (alike, [dimension]))
    references.pop("", None)
    if baseline is None:
        raise BadInputError(f"a ratio needs one of: {', '.join(list(references)[:30])}", key="baseline")
    if baseline not in references:
        raise BadInputError(unknown("baseline", baseline, references), key="baseline")
    return _relative_to(*references[baseline], metric)


def overhead(rows: Sequence[Row], metric: str) -> Measure:
    """Over the same variant at one share, with the same bindings if that was run. A KEM brings its own."""
    unmasked = [row for row in rows if row.point.shares == 1]
    measures: list[Measure] = [
        lambda row: row.point.extra.get("overhead") if metric == "cycles" else None,
        _relative_to(unmasked, ["shares"], metric),
        _relative_to(unmasked, ["shares", "bindings"], metric),
    ]
    return lambda row: next((value for each in measures if (value := each(row)) is not None), None)


def pareto_front(places: Sequence[FigurePoint]) -> list[FigurePoint]:
    """The places that no other beats, from left to right. Equal places are on it together."""
    front: list[FigurePoint] = []
    for place in sorted(places, key=lambda each: (each.x, each.y)):
        if not front or place.y < front[-1].y or place == front[-1]:
            front.append(place)
    return front


def _height(line: Sequence[FigurePoint], x: float) -> float | None:
    """On the straight line between its neighbouring places, or None beyond its ends."""
    for left, right in zip([*line[:1], *line], line, strict=False):
        if right.x == x:
            return right.y
        if left.x < x < right.x:
            return left.y + (x - left.x) / (right.x - left.x) * (right.y - left.y)
    return None


def crossings(
    first: Sequence[FigurePoint], second: Sequence[FigurePoint]
) -> Iterator[tuple[FigurePoint, str, bool]]:
    """Where two lines change order, between which runs, and whether the first is the lower one after it.

    Each is sorted by x, and they need not have been run at the same values of it.
    """
    gaps = [
        (FigurePoint(x=x, y=y), y - rival)
        for x in sorted({place.x for place in (*first, *second)})
        if (y := _height(first, x)) is not None and (rival := _height(second, x)) is not None
    ]
    lead = 0.0
    for index, (right, gap) in enumerate(gaps):
        if lead * gap < 0:
            left, left_gap = gaps[index - 1]
            part = left_gap / (left_gap - gap)
            place = FigurePoint(x=left.x + part * (right.x - left.x), y=left.y + part * (right.y - left.y))
            yield place, f"{left.x:.10g} and {right.x:.10g}", gap < 0
        lead = gap or lead


def component_costs(
    components: Sequence[Mapping[str, Any]], metric: str, innermost: bool, outer: str = "other"
) -> Counter[str]:
    """By name, wherever they were called. What a component spends outside its parts keeps its name."""
    costs: Counter[str] = Counter()
    for component in components:
        name = outer if component["name"] == "other" else component["name"].replace("_", " ")
        if innermost and component["parts"]:
            costs += component_costs(component["parts"], metric, innermost, name)
        else:
            costs[name] += component[metric]
    return costs
