"""What a view has found, as a figure and as the table of its numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from maskbench_backend.models import Point
from maskbench_backend.reports import wording
from maskbench_backend.reports.arrange import Arrangement
from maskbench_backend.reports.model import (
    MOST_PANELS,
    Figure,
    FigurePanel,
    FigurePoint,
    FigureSeries,
    Table,
    TableCell,
    TableGroup,
    TableRow,
)
from maskbench_backend.reports.wording import plural
from maskbench_core.analyses.table import ANALYSES
from maskbench_core.errors import BadInputError


class Mark(FigurePoint):
    """The place of a run."""

    point: Point


@dataclass
class Report:
    subject: str
    arrangement: Arrangement
    panels: list[FigurePanel]
    corner: str
    columns: list[str]
    groups: list[TableGroup]
    #: For both forms, and for the figure alone.
    notes: list[str]
    figure_notes: list[str]

    def _caption(self) -> dict[str, str]:
        points = [row.point for row in self.arrangement.rows]
        families = list(dict.fromkeys(point.family for point in points))
        kinds = "; ".join(dict.fromkeys(point.labels.source for point in points))
        source = wording.jobs_named(point.job_id for point in points)
        subject = self.subject[0].lower() + self.subject[1:]
        return {
            "title": subject if families[3:] else f"{', '.join(families)}: {subject}",
            "provenance": f"{kinds} by maskbench: {self.arrangement.shared}. "
            f"{plural(len(points), 'run')} from {source}.",
        }

    def figure(self) -> Figure:
        if len(self.panels) > MOST_PANELS:
            message = f"these results need {len(self.panels)} panels, and a figure holds {MOST_PANELS}"
            raise BadInputError(f"{message}; choose fewer, or put them in one", key="panels")
        return Figure(**self._caption(), notes=[*self.figure_notes, *self.notes], panels=self.panels)

    def table(self) -> Table:
        return Table(
            **self._caption(), notes=self.notes, corner=self.corner, columns=self.columns, groups=self.groups
        )


def by_position(
    panels: Sequence[FigurePanel], show: Callable[[float], str]
) -> tuple[list[str], list[TableGroup]]:
    positions = sorted({mark.x for panel in panels for series in panel.series for mark in series.marks})

    def row(series: FigureSeries) -> TableRow:
        cells = {
            mark.x: cell_of(show, mark.y, mark.point if isinstance(mark, Mark) else None)
            for mark in series.marks
        }
        return TableRow(label=series.label, cells=[cells.get(x) for x in positions])

    groups = [TableGroup(title=panel.title, rows=[row(each) for each in panel.series]) for panel in panels]
    return [f"{x:.10g}" for x in positions], groups


def cell_of(show: Callable[[float], str], value: float, point: Point | None) -> TableCell:
    """A number that is of no run is a paper's."""
    if point is None:
        return TableCell(text=show(value), value=value, provenance="published")
    badges = (getattr(point, each.badge_field) for each in ANALYSES.values())
    verdict = "; ".join(badge.label for badge in badges if badge)
    return TableCell(
        text=show(value), value=value, provenance=point.provenance, run_id=point.run_id, verdict=verdict
    )
