"""Draws a figure with matplotlib. Lengths are in inches, and sizes of type and markers in points."""

import io
import math
import textwrap
import threading
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib.style
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path

from maskbench_backend.reports.model import (
    Figure,
    FigureAxis,
    FigureFormat,
    FigurePanel,
    FigurePoint,
    FigureSeries,
)
from maskbench_backend.reports.palette import colour_of, ink, marker_of
from maskbench_core.errors import BadInputError
from maskbench_core.reading.text import one_line

_MARGIN = 0.1
_PANEL_HEIGHT = 2.1
_LEFT_OF_PANEL, _BELOW_PANEL = 0.62, 0.48
_TYPE, _SMALL_TYPE, _TITLE_TYPE = 8, 6.5, 9.5
#: Of the font's size: the mean width of a letter, and the height of a line.
_LETTER, _LEADING = 0.56, 1.3
_TALLEST = 40
_DOTS_PER_INCH = 300
#: matplotlib's settings are global.
_DRAWING = threading.Lock()


def _settings() -> dict[str, Any]:
    coloured = ("text.color", "axes.labelcolor", "xtick.color", "ytick.color")
    return {
        **dict.fromkeys(coloured, ink("text")),
        "axes.edgecolor": ink("faint"),
        "axes.linewidth": 0.6,
        "axes.axisbelow": True,
        "font.size": _TYPE,
        "grid.alpha": 0.4,
        "grid.linewidth": 0.4,
        "lines.scale_dashes": False,
        # Users' text stays text, and publishers refuse Type 3 fonts.
        "text.parse_math": False,
        "svg.fonttype": "none",
        "pdf.fonttype": 42,
        "svg.hashsalt": "maskbench",
    }


def _wrapped(text: str, width: float, size: float) -> str:
    return textwrap.fill(one_line(text), int(width * 72 / (size * _LETTER)), break_on_hyphens=False)


def _height(text: str, size: float) -> float:
    return len(text.splitlines()) * size * _LEADING / 72


def _short(value: float, _position: object = None) -> str:
    scale, suffix = next((each for each in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if value >= each[0]), (1, ""))
    return f"{value / scale:.4g}{suffix}"


def _style(series: FigureSeries, joined: bool) -> dict[str, Any]:
    colour, corners = colour_of(series.slot), marker_of(series.slot)
    dashes = [0.6 * int(length) for length in (series.dash or "").split()]
    return {
        "color": colour,
        "linewidth": 1.1,
        "linestyle": "none" if not joined else (0, dashes * 2) if dashes else "solid",
        "marker": Path([*corners, corners[0]], closed=True),
        # matplotlib scales every outline to one box, which would undo their equal areas.
        "markersize": 4.8 * max(abs(part) for corner in corners for part in corner),
        "markerfacecolor": "none" if series.hollow else colour,
        "markeredgecolor": colour if series.hollow else ink("paper"),
        "markeredgewidth": 0.8 if series.hollow else 0.3,
    }


def _shown(panel: FigurePanel, places: Iterable[FigurePoint]) -> list[FigurePoint]:
    return [each for each in places if (each.x > 0 or not panel.x.log) and (each.y > 0 or not panel.y.log)]


def _coordinates(panel: FigurePanel, places: Iterable[FigurePoint]) -> tuple[list[float], list[float]]:
    shown = _shown(panel, places)
    return [each.x for each in shown], [each.y for each in shown]


def _draw_stacks(axes: Axes, panel: FigurePanel, positions: Sequence[float]) -> None:
    tops: dict[float, float] = defaultdict(float)
    for series in panel.series:
        at, heights = _coordinates(panel, series.marks)
        columns, bottoms = [positions.index(x) for x in at], [tops[x] for x in at]
        axes.bar(
            columns,
            heights,
            0.7,
            bottoms,
            color=colour_of(series.slot),
            edgecolor=ink("paper"),
            linewidth=0.4,
        )
        for x, height in zip(at, heights, strict=True):
            tops[x] += height
    axes.set_xticks(range(len(positions)), [f"{x:g}" for x in positions])
    axes.set_xlim(-0.7, len(positions) - 0.3)


def _draw_lines(axes: Axes, panel: FigurePanel) -> None:
    ring: dict[str, Any] = {
        "marker": "o",
        "markersize": 10,
        "markerfacecolor": "none",
        "markeredgewidth": 0.6,
    }
    if panel.rule is not None:
        axes.axhline(panel.rule, color=ink("faint"), linewidth=0.6)
    for front in panel.fronts:
        axes.plot(
            *_coordinates(panel, front), drawstyle="steps-post", color=ink("text"), linewidth=0.6, **ring
        )
    axes.plot(*_coordinates(panel, panel.rings), linestyle="none", color=ink("text"), **ring)
    for series in panel.series:
        axes.plot(*_coordinates(panel, series.marks), **_style(series, panel.kind == "lines"))


def _set_ticks(axis: Axis, described: FigureAxis, values: Sequence[float], length: float) -> None:
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(ticker.FuncFormatter(_short))
    axis.grid(not described.discrete)
    if described.discrete and values:
        # Values that crowd together lose their tick.
        place = math.log if described.log else float
        per_inch = (place(values[-1]) - place(values[0])) / length
        ticks = [values[0]]
        for value in values[1:]:
            if place(value) - place(ticks[-1]) >= per_inch * 0.085 * max(2, len(f"{value:g}")):
                ticks.append(value)
        axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])
    elif described.log and values:
        decades = math.log10(values[-1] / values[0])
        steps = (1,) if decades > 3 else (1, 2, 5) if decades > 1 else (1, 1.5, 2, 3, 5, 7)
        axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=20))
    else:
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))


def _marks(panels: Iterable[FigurePanel]) -> list[FigurePoint]:
    return [mark for panel in panels for series in panel.series for mark in _shown(panel, series.marks)]


def _draw_panels(all_axes: Sequence[Axes], figure: Figure, width: float) -> None:
    shown = _marks(figure.panels)
    across = sorted({mark.x for mark in shown})
    for axes, panel in zip(all_axes, figure.panels, strict=True):
        axes.set_xscale("log" if panel.x.log and shown and panel.kind != "stacks" else "linear")
        axes.set_yscale("log" if panel.y.log and shown else "linear")
        axes.margins(0.07)
        axes.use_sticky_edges = False
        if panel.kind == "stacks":
            _draw_stacks(axes, panel, across)
        else:
            _draw_lines(axes, panel)
        axes.set_xlabel(_wrapped(panel.x.label, width + 0.5, _TYPE))
        axes.set_ylabel(_wrapped(panel.y.label, _PANEL_HEIGHT + 0.4, _TYPE))
    for axes, panel in zip(all_axes, figure.panels, strict=True):
        if panel.kind != "stacks":
            _set_ticks(axes.xaxis, panel.x, across, width)
        up = sorted({mark.y for mark in _marks(each for each in figure.panels if each.y == panel.y)})
        _set_ticks(axes.yaxis, panel.y, up, _PANEL_HEIGHT)
        if not panel.y.log:
            axes.set_ylim(bottom=min([0, *up]))


def _legend(figure: Figure) -> dict[str, Line2D | Patch]:
    return {
        series.label: Patch(color=colour_of(series.slot))
        if panel.kind == "stacks"
        else Line2D([], [], **_style(series, panel.kind == "lines"))
        for panel in figure.panels
        for series in panel.series
    }


def notes_of(figure: Figure) -> list[str]:
    hidden = sum(
        len(each.marks) - len(_shown(panel, each.marks)) for panel in figure.panels for each in panel.series
    )
    note = f"A log axis has no zero, which leaves out {hidden} point{'s' * (hidden != 1)}."
    return [*figure.notes, *[note] * bool(hidden), figure.provenance]


def compose(figure: Figure, caption: bool) -> Canvas:
    """From the top: title, panels, legend, notes and provenance. It is as wide as a page's text."""
    count = len(figure.panels)
    columns, width = (2 if count == 4 else min(count, 3)), (4.8 if count == 1 else 7.0)
    inner = width - 2 * _MARGIN
    step = inner / columns
    title = _wrapped(figure.title, inner, _TITLE_TYPE * 1.15) * caption
    headings = [_wrapped(panel.title, step - 0.4, _TYPE) for panel in figure.panels]
    heading_height = max(_height(each, _TYPE) for each in headings) + 0.08
    row_height = heading_height + _PANEL_HEIGHT + _BELOW_PANEL
    entries = _legend(figure)
    labels = [_wrapped(label, inner - 0.6, _TYPE) for label in entries]
    widest = max((len(line) for label in labels for line in label.splitlines()), default=0)
    legend_columns = max(1, int(inner / (0.65 + widest * _TYPE * _LETTER / 72)))
    legend_height = math.ceil(len(labels) / legend_columns) * max(
        [0, *(_height(each, _TYPE) + 0.025 for each in labels)]
    )
    footer = "\n".join(_wrapped(note, inner, _SMALL_TYPE) for note in notes_of(figure)) * caption
    panels_top = _MARGIN + _height(title, _TITLE_TYPE)
    legend_top = panels_top + math.ceil(count / columns) * row_height
    footer_top = legend_top + legend_height + 0.06
    height = footer_top + _height(footer, _SMALL_TYPE) + _MARGIN
    if height > _TALLEST:
        raise BadInputError(
            f"the figure would be {height:.0f} inches tall; choose fewer results", key="panels"
        )

    canvas = Canvas((width, height), facecolor=ink("paper"))
    left = _MARGIN / width
    canvas.text(left, 1 - _MARGIN / height, title, va="top", size=_TITLE_TYPE, weight="bold")
    canvas.text(left, 1 - footer_top / height, footer, va="top", size=_SMALL_TYPE, color=ink("faint"))
    all_axes: list[Axes] = []
    panel_width = step - _LEFT_OF_PANEL - 0.06
    for index, heading in enumerate(headings):
        x = _MARGIN + index % columns * step + _LEFT_OF_PANEL
        y = height - panels_top - (index // columns + 1) * row_height + _BELOW_PANEL
        box = (x / width, y / height, panel_width / width, _PANEL_HEIGHT / height)
        first = all_axes[0] if all_axes else None
        alike = (
            axes
            for axes, each in zip(all_axes, figure.panels, strict=False)
            if each.y == figure.panels[index].y
        )
        all_axes.append(canvas.add_axes(box, sharex=first, sharey=next(alike, None)))
        all_axes[-1].set_title(heading, size=_TYPE, pad=3)
    _draw_panels(all_axes, figure, panel_width)
    if entries:
        legend = canvas.legend(
            list(entries.values()),
            labels,
            loc="upper left",
            bbox_to_anchor=(left, 1 - legend_top / height),
            ncols=legend_columns,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            labelspacing=0.35,
            handlelength=1.2 if figure.panels[0].kind != "lines" else 3,
        )
        legend.set_gid("legend")
    return canvas


def write_figure(figure: Figure, format: FigureFormat, caption: bool = True) -> bytes:
    """The same figure gives the same bytes. Its metadata always has the provenance."""
    described = one_line(" ".join(notes_of(figure)))
    metadata: dict[str, dict[str, str | None]] = {
        "svg": {"Description": described, "Creator": "maskbench", "Date": None},
        "pdf": {"Subject": described, "Creator": "maskbench", "CreationDate": None},
        "png": {"Description": described, "Software": "maskbench"},
    }
    file = io.BytesIO()
    with _DRAWING, matplotlib.style.context(["default", _settings()]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas = compose(figure, caption)
        canvas.savefig(
            file,
            format=format,
            dpi=_DOTS_PER_INCH,
            metadata={"Title": one_line(figure.title), **metadata[format]},
        )
    return file.getvalue()
