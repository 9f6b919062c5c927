"""The views of the compare page, each as a figure and the table of its numbers."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from maskbench_backend.reports import analysis, wording
from maskbench_backend.reports.arrange import Arrangement, Line, Row, arrange, dimension_named, grouped
from maskbench_backend.reports.dimensions import PARAM
from maskbench_backend.reports.model import (
    MOST_CHARACTERS,
    MOST_SERIES,
    FigureAxis,
    FigurePanel,
    FigurePoint,
    FigureSeries,
    ReportQuery,
    TableGroup,
    TableRow,
)
from maskbench_backend.reports.palette import PUBLISHED_DASH, dash_of, slot_count, slots_in_figure
from maskbench_backend.reports.report import Mark, Report, by_position, cell_of
from maskbench_backend.reports.wording import count, plural, ratio
from maskbench_core.errors import BadInputError
from maskbench_core.papers.published import PublishedFigure
from maskbench_core.records.metrics import METRICS, metrics_on, randomness_beside

_SHARES = "Shares (order + 1)"
_ALIKE = "for the same work and environment"
_FRONT = (
    "Rings mark the Pareto front: nothing else does the same work at less cost and with no more randomness, "
    "or the reverse."
)
_STACKS = "Components are stacked from the bottom, in the order of the legend."
_NO_CROSSING = "No variant overtakes another that did the same work, over the speeds that both span."
_MOST_CROSSINGS = 8
Published = Mapping[int, Sequence[PublishedFigure]]


def _arranged(rows: Sequence[Row], along: str | None, panels_by: str) -> Arrangement:
    arrangement = arrange(rows, along, panels_by)
    if (most := max(len(lines) for _, lines in arrangement.panels)) > MOST_SERIES // 2:
        message = f"one panel would have {most} lines, and it holds {MOST_SERIES // 2}; choose fewer results"
        raise BadInputError(message, key="panels")
    return arrangement


def _series(line: Line, slots: Mapping[tuple[str, str], int], marks: Sequence[FigurePoint]) -> FigureSeries:
    slot = slots[line.rows[0].code]
    return FigureSeries(label=line.label, slot=slot, dash=dash_of(line.pattern), marks=list(marks))


def _overtakings(title: str, drawn: Sequence[tuple[Line, FigureSeries]]) -> Iterator[tuple[FigurePoint, str]]:
    """Only lines that did the same work in the same environment can overtake one another."""
    for (line, one), (rival, other) in combinations(drawn, 2):
        if line.context == rival.context:
            for place, between, wins in analysis.crossings(one.marks, other.marks):
                winner, loser = (one, other) if wins else (other, one)
                speed = f"about {float(wording.significant(place.x, 2)):,.10g} cycles per word"
                note = f"{winner.label} overtakes {loser.label} at {speed} (interpolated between {between})."
                yield place, f"{title}: {note}" if title else note


@dataclass(frozen=True)
class Views:
    query: ReportQuery
    rows: Sequence[Row]
    #: What a view may divide by, which the filters need not pass.
    references: Sequence[Row]
    #: By variant of the catalogue.
    slots: Mapping[str, int]
    #: By run.
    published: Published
    #: On the runs that have yet to end.
    pending_note: str

    def report(self) -> Report:
        report = self._report()
        points = [row.point for row in report.arrangement.rows]
        report.notes += [*wording.fault_notes(points), *wording.superseded(points)]
        report.notes += filter(None, [METRICS[self.query.metric].note, self.pending_note])
        for notes in (report.notes, report.figure_notes):
            notes[:] = [note[:MOST_CHARACTERS] for note in notes]
        return report

    def _report(self) -> Report:
        query, name = self.query, METRICS[self.query.metric].label
        if query.view == "tradeoff":
            return self._tradeoff()
        if query.view == "components":
            return self._components()
        if query.view == "ratio":
            measure = analysis.ratio_to(query.baseline, self.references, query.metric)
            return self._lines(f"{name} / {query.baseline}", measure, f"a non-zero baseline {_ALIKE}")
        if query.view == "overhead":
            measure = analysis.overhead(self.references, query.metric)
            return self._lines(f"{name} / unmasked", measure, f"a non-zero run at one share {_ALIKE}")
        return self._lines(name, lambda row: getattr(row.point, query.metric), "this metric")

    def _panels_by(self) -> str:
        return dimension_named(self.query.panels, self.rows, "panels", "auto", "none")

    def _slots(self, arrangement: Arrangement) -> dict[tuple[str, str], int]:
        return slots_in_figure((row.code for row in arrangement.rows), self.slots)

    def _figures(self, row: Row) -> list[PublishedFigure]:
        return [each for each in self.published.get(row.point.run_id, ()) if each.metric == self.query.metric]

    def _published_series(self, line: Line, along: str, slot: int) -> list[FigureSeries]:
        found = [(row, figure) for row in line.rows for figure in self._figures(row)]
        return [
            FigureSeries(
                label=f"{line.name} · published, {source}",
                slot=slot,
                dash=PUBLISHED_DASH,
                hollow=True,
                marks=[FigurePoint(x=row.at[along].position or 0, y=figure.value) for row, figure in pairs],
            )
            for source, pairs in grouped(found, lambda pair: pair[1].legend).items()
        ]

    def _lines(self, quantity: str, measure: analysis.Measure, needed: str) -> Report:
        query = self.query
        along = {"trng": "rng", "overhead": "shares"}.get(query.view) or dimension_named(
            query.x, self.rows, "x"
        )
        against = "TRNG speed" if along == "rng" else along.removeprefix(PARAM)
        placed = [row for row in self.rows if row.at[along].position is not None]
        usable = [row for row in placed if measure(row) is not None]
        if not usable:
            lacking = needed if placed else f"a number as its {against}"
            raise BadInputError(
                f"none of these results has {lacking}", key="view" if placed or along == "rng" else "x"
            )
        arrangement = _arranged(usable, along, self._panels_by())
        is_ratio = query.view in ("ratio", "overhead")
        label = {"rng": "Cycles per random word (0: free)", "shares": _SHARES}.get(
            along, against.capitalize()
        )
        x = FigureAxis(label=label, log=query.xscale == "log", discrete=True)
        y = FigureAxis(
            label=quantity, log=query.yscale == "log" if query.yscale else query.view in ("scaling", "ratio")
        )
        panels, crossed, slots = [], [], self._slots(arrangement)
        for title, lines in arrangement.panels:
            own = []
            for line in lines:
                marks = [
                    Mark(x=row.at[along].position or 0, y=measure(row) or 0, point=row.point)
                    for row in line.rows
                ]
                own.append((line, _series(line, slots, sorted(marks, key=lambda mark: mark.x))))
            overtakings = list(_overtakings(title, own)) if along == "rng" else []
            crossed += [note for _, note in overtakings]
            rings = [place for place, _ in overtakings]
            series = [
                each for line, ours in own for each in (ours, *self._published_series(line, along, ours.slot))
            ]
            panels.append(
                FigurePanel(title=title, x=x, y=y, series=series, rings=rings, rule=1 if is_ratio else None)
            )
        notes = crossed[:_MOST_CROSSINGS]
        if unnamed := len(crossed[_MOST_CROSSINGS:]):
            notes.append(f"These panels have {plural(unnamed, 'more crossing')}.")
        if along == "rng" and not crossed:
            notes.append(_NO_CROSSING)
        notes += wording.published_notes([each for row in arrangement.rows for each in self._figures(row)])
        unplaced = "whose rng has no fixed speed" if along == "rng" else f"without a number as {against}"
        notes += wording.left_out(
            {unplaced: len(self.rows) - len(placed), f"without {needed}": len(placed) - len(usable)}
        )
        of_figure = wording.coincidences(panels)
        corner = f"{quantity}, by {'cycles per word' if along == 'rng' else against}"
        columns, groups = by_position(panels, ratio if is_ratio else count)
        return Report(
            f"{quantity} against {against}", arrangement, panels, corner, columns, groups, notes, of_figure
        )

    def _tradeoff(self) -> Report:
        cost = self.query.metric
        if not (randomness := randomness_beside(cost)):
            raise BadInputError(f"no target that gives {cost} counts its randomness", key="view")
        if cost == randomness:
            cost = metrics_on(METRICS[cost].targets)[0]
        usable = [
            row for row in self.rows if None not in (getattr(row.point, each) for each in (cost, randomness))
        ]
        if not usable:
            both = f"{cost} and {randomness}".replace("_", " ")
            raise BadInputError(f"none of these results has both {both}", key="view")
        arrangement = _arranged(usable, None, self._panels_by())
        x = FigureAxis(label=METRICS[randomness].label, log=self.query.xscale != "linear")
        y = FigureAxis(label=METRICS[cost].label, log=self.query.yscale != "linear")
        panels, groups, slots = [], [], self._slots(arrangement)
        for title, lines in arrangement.panels:
            points = [line.rows[0].point for line in lines]
            places = [FigurePoint(x=getattr(point, randomness), y=getattr(point, cost)) for point in points]
            pairs = list(zip(lines, places, strict=True))
            rivals = grouped(pairs, lambda pair: pair[0].context)
            fronts = {
                key: analysis.pareto_front([place for _, place in each]) for key, each in rivals.items()
            }
            series = [_series(line, slots, [place]) for line, place in pairs]
            panels.append(
                FigurePanel(title=title, kind="points", x=x, y=y, series=series, fronts=list(fronts.values()))
            )
            rows = [
                TableRow(
                    label=line.label,
                    cells=[
                        *(cell_of(count, each, line.rows[0].point) for each in (at.y, at.x)),
                        "yes" if at in fronts[line.context] else None,
                    ],
                )
                for line, at in pairs
            ]
            groups.append(TableGroup(title=title, rows=rows))
        columns = [y.label, x.label, "On the front"]
        subject = f"{y.label} against randomness"
        notes = wording.left_out({"without both metrics": len(self.rows) - len(usable)})
        return Report(subject, arrangement, panels, "Variant", columns, groups, notes, [_FRONT])

    def _components(self) -> Report:
        metric, name = self.query.metric, METRICS[self.query.metric].label
        if metric not in ("cycles", "random_bytes"):
            raise BadInputError("components are known for cycles and random_bytes", key="metric")
        if not (usable := [row for row in self.rows if row.point.extra.get("components")]):
            raise BadInputError("none of these results has components", key="view")
        arrangement = arrange(usable, "shares", "line")
        costs = {
            row.point.run_id: analysis.component_costs(
                row.point.extra["components"], metric, self.query.parts
            )
            for row in usable
        }
        totals: Counter[str] = sum((costs[row.point.run_id] for row in arrangement.rows), Counter())
        ranked = [name for name, _ in totals.most_common()]
        stacks = {name: [name] for name in ranked}
        if len(ranked) > (slots := slot_count()):
            stacks = {name: [name] for name in ranked[: slots - 1]} | {"smaller parts": ranked[slots - 1 :]}
        across, up = FigureAxis(label=_SHARES, discrete=True), FigureAxis(label=name)
        panels = []
        for title, (line,) in arrangement.panels:
            series = []
            for slot, (label, names) in enumerate(stacks.items(), 1):
                marks: list[FigurePoint] = [
                    Mark(x=row.point.shares, y=height, point=row.point)
                    for row in line.rows
                    if (height := sum(costs[row.point.run_id][name] for name in names))
                ]
                if marks:
                    series.append(FigureSeries(label=label, slot=slot, marks=marks))
            panels.append(FigurePanel(title=title, kind="stacks", x=across, y=up, series=series))
        subject, corner = f"{name} by component", f"{name}, by shares"
        notes = wording.left_out({"without components": len(self.rows) - len(usable)})
        return Report(subject, arrangement, panels, corner, *by_position(panels, count), notes, [_STACKS])
