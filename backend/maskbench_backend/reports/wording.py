"""The numbers and notes of a figure, as text."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal

from maskbench_backend.models import Point
from maskbench_backend.reports.arrange import grouped
from maskbench_backend.reports.model import FigurePanel
from maskbench_core.analyses.table import ANALYSES
from maskbench_core.papers.published import PublishedFigure

_MOST_COINCIDENCES = 3


def significant(value: float, digits: int) -> Decimal:
    """A half goes up, as in the dashboard. Python's formats would round it to even."""
    return Context(digits, ROUND_HALF_UP).create_decimal(repr(value))


def count(value: float) -> str:
    return f"{math.floor(value + 0.5):,}"


def ratio(value: float) -> str:
    rounded = significant(value, 3) if value else Decimal(0)
    return (f"{rounded:.{2 - rounded.adjusted()}f}" if rounded < 1000 else count(value)) + "\u00d7"


def plural(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'s' * (amount != 1)}"


def jobs_named(ids: Iterable[int]) -> str:
    jobs = sorted(set(ids))
    return plural(len(jobs), "job") if jobs[8:] else f"job{'s' * bool(jobs[1:])} {', '.join(map(str, jobs))}"


def left_out(amounts: Mapping[str, int]) -> list[str]:
    return [f"Left out: {plural(amount, 'result')} {why}." for why, amount in amounts.items() if amount]


def fault_notes(points: Sequence[Point]) -> Iterator[str]:
    """A file has no badges, and must not crown a variant that leaks at an order that it masks."""
    for analysis in ANALYSES.values():
        if names := dict.fromkeys(
            f"{each.labels.subject} at {plural(each.shares, 'share')}"
            + " with zero masks" * (each.rng == "zero")
            for each in points
            if (badge := getattr(each, analysis.badge_field)) and badge.tone == "bad"
        ):
            yield f"{analysis.fault_note}: {'; '.join(names)}."


def superseded(points: Sequence[Point]) -> list[str]:
    notes = list(dict.fromkeys(each.labels.note for each in points if each.labels.note))
    return [" ".join(notes)] if notes else []


def published_notes(figures: Sequence[PublishedFigure]) -> list[str]:
    platforms = "; ".join(dict.fromkeys(each.platform for each in figures))
    differences = dict.fromkeys(
        f" {text[0].upper()}{text[1:]}." for each in figures for text in each.differences
    )
    return [f"Published figures are the authors' code on their {platforms}.{''.join(differences)}"] * bool(
        figures
    )


def coincidences(panels: Sequence[FigurePanel]) -> list[str]:
    """One line can hide another entirely, as when two variants draw the same randomness."""
    notes = dict.fromkeys(
        f"These lines coincide: {'; '.join(each.label for each in same)}."
        for panel in panels
        for marks, same in grouped(
            (each for each in panel.series if not each.hollow),
            lambda each: (*((mark.x, mark.y) for mark in each.marks),),
        ).items()
        if marks[1:] and same[1:]
    )
    return list(notes)[:_MOST_COINCIDENCES]
