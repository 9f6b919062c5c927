"""A table as LaTeX that fits the page of `llncs`, and a column or the page of a two-column class.

TeX cannot break a table, so this estimates its size. Widths are in ems of the table's type.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from maskbench_backend.reports.latex_text import breakable, latex_text
from maskbench_backend.reports.model import Table

#: At 9.25 pt an em. The text of `llncs` is 347 by 549 pt, and a column of `article` is 229 pt wide.
_PAGE, _COLUMN, _LINES_A_PAGE = 37.0, 24.0, 42
_GAP = 0.9
_NARROWEST_LABEL, _WIDEST_CELL = 11.0, 10.0
_WIDTHS = {**dict.fromkeys(" ,.:;il'!()[]", 0.39), **dict.fromkeys("mwMW%&#@+=<>\u00d7\u2212\u2014", 1.03)}


def _width(text: str) -> float:
    """At least that of Computer Modern. A character that it lacks is spelt out."""

    def of(char: str) -> float:
        if char in _WIDTHS or char.isdigit():
            return _WIDTHS.get(char, 0.5)
        return 5.0 if "U+" in latex_text(char) else 0.8 if char.isupper() or not char.isalpha() else 0.56

    return sum(map(of, text))


def _lines(text: str, room: float) -> int:
    """A ragged paragraph fills most of each line."""
    return 1 if _width(text) <= room else math.ceil(_width(text) / (0.8 * room))


def _boxed(text: str, room: float, width: str, side: str = "right") -> str:
    if _width(text) <= room:
        return latex_text(text)
    return rf"\parbox[t]{{{width}}}{{\ragged{side} {breakable(text)}\strut}}"


@dataclass(frozen=True)
class _Row:
    latex: str
    lines: int
    #: The heading of its group, which it has itself or follows.
    heading: "_Row | None" = None


@dataclass(frozen=True)
class _Block:
    """The labels, and as many columns as fit beside them."""

    table: Table
    columns: range
    widths: Sequence[float]
    room: float

    @property
    def numbers(self) -> float:
        return sum(self.widths[index] + _GAP for index in self.columns)

    def row(self, texts: Sequence[str], heading: _Row | None = None) -> _Row:
        label, cells, room = texts[0], [texts[index + 1] for index in self.columns], self.room - self.numbers
        boxes = [
            _boxed(label, room, rf"\dimexpr\linewidth-{self.numbers:.1f}em\relax"),
            *(_boxed(cell, _WIDEST_CELL, f"{_WIDEST_CELL:g}em", "left") for cell in cells),
        ]
        lines = max([_lines(label, room), *(_lines(cell, _WIDEST_CELL) for cell in cells)])
        return _Row(" & ".join(boxes) + r" \\", lines, heading)

    def rows(self) -> Iterator[_Row]:
        for group in self.table.groups:
            title = _boxed(group.title, self.room, r"\linewidth")
            span = rf"\multicolumn{{{len(self.columns) + 1}}}{{@{{}}l@{{}}}}{{\itshape {title}}} \\"
            heading = _Row(
                r"\midrule" + f"\n    {span}" * bool(group.title), _lines(group.title, self.room) + 1
            )
            yield from (self.row(row.texts(len(self.widths)), heading) for row in group.rows)

    def tabulars(self, most_lines: int) -> Iterator[tuple[list[str], int]]:
        """Each with its height in lines. One that goes on in the next repeats its headings there."""
        head = self.row([self.table.corner, *self.table.columns])
        start = rf"\begin{{tabular}}{{@{{}}l{'r' * len(self.columns)}@{{}}}}"

        def finished(rows: list[_Row]) -> tuple[list[str], int]:
            inner = [r"\toprule", *(row.latex for row in rows), r"\bottomrule"]
            lines = [f"  {start}", *(f"    {each}" for each in inner), r"  \end{tabular}\par\medskip"]
            return lines, sum(row.lines for row in rows) + 2

        taken = [head]
        for row in self.rows():
            assert row.heading
            more = [row] if taken[-1].heading is row.heading else [row.heading, row]
            if taken[1:] and sum(each.lines for each in (*taken, *more)) + 2 > most_lines:
                yield finished(taken)
                taken, more = [head], [row.heading, row]
            taken += more
        yield finished(taken)


def _blocks(table: Table) -> list[_Block]:
    count = len(table.columns)
    rows = [[table.corner, *table.columns], *(row.texts(count) for each in table.groups for row in each.rows)]
    labels, *widths = (max(map(_width, column)) for column in zip(*rows, strict=True))
    widths = [min(each, _WIDEST_CELL) for each in widths]
    least = min(labels, _NARROWEST_LABEL)
    if (whole := _Block(table, range(count), widths, _COLUMN)).numbers + least <= _COLUMN:
        return [whole]
    # The fewest blocks of equal length that fit.
    splits = (
        [_Block(table, range(count)[at : at + length], widths, _PAGE) for at in range(0, count, length)]
        for length in (math.ceil(count / parts) for parts in range(1, count + 1))
    )
    return next(blocks for blocks in splits if all(each.numbers + least <= _PAGE for each in blocks))


def latex_table(table: Table, label: str) -> Iterator[str]:
    """One float, or where a page cannot hold that, several."""
    blocks = _blocks(table)
    room, notes = blocks[0].room, (*table.notes, table.provenance)
    caption_lines = _lines(table.title, room) + 2
    footer = [r"  {\raggedright\footnotesize", *(f"    {breakable(note)}" for note in notes), r"  \par}"]
    pieces = [each for block in blocks for each in block.tabulars(_LINES_A_PAGE - caption_lines)]
    floats: list[list[str]] = []
    filled = _LINES_A_PAGE
    for lines, height in [*pieces, (footer, _lines(" ".join(notes), room))]:
        if filled + height > _LINES_A_PAGE:
            floats.append([])
            filled = caption_lines
        floats[-1] += lines
        filled += height

    name = "-".join(re.findall(r"[a-z0-9]+", (label or table.title).lower())) or "maskbench"
    kind = "table" if room == _COLUMN else "table*"
    yield r"% Needs \usepackage{booktabs}."
    for number, lines in enumerate(floats, 1):
        continued, suffix = (" (continued)", f"-{number}") if number > 1 else ("", "")
        yield rf"\begin{{{kind}}}"
        yield rf"  \caption{{{breakable(table.title)}{continued}.}}\label{{tab:{name}{suffix}}}"
        yield rf"  \centering\small\setlength{{\tabcolsep}}{{{_GAP / 2:g}em}}"
        yield from lines
        yield rf"\end{{{kind}}}"
