"""Tables as Markdown, LaTeX and CSV. Whatever a cell holds, it stays text."""

import re
from collections.abc import Iterator

from maskbench_backend.reports.latex import latex_table
from maskbench_backend.reports.model import Table, TableFormat
from maskbench_backend.reports.spreadsheets import csv_lines
from maskbench_core.reading.text import one_line

_CSV_COLUMNS = ("panel", "line", "column", "value", "quantity", "provenance", "run_id", "verdict")


def markdown_text(text: str) -> str:
    escaped = re.sub(r"([\\`*_\[\]<>|&~$#!@]|:(?=//)|(?<=www)\.)", r"\\\1", one_line(text))
    # At the start of a paragraph, these would open a list or a rule.
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))", r"\1\\", escaped)


def _markdown(table: Table) -> Iterator[str]:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(markdown_text, cells))} |"

    yield f"### {markdown_text(table.title)}\n"
    for group in table.groups:
        if group.title:
            yield f"#### {markdown_text(group.title)}\n"
        yield line([table.corner, *table.columns])
        yield "|:--|" + "--:|" * len(table.columns)
        yield from (line(row.texts(len(table.columns))) for row in group.rows)
        yield ""
    yield "\n\n".join(map(markdown_text, (*table.notes, table.provenance)))


def _csv(table: Table) -> Iterator[tuple[object, ...]]:
    """One row for each cell, with the number unrounded."""
    for group in table.groups:
        for row in group.rows:
            for column, cell in zip(table.columns, row.filled(len(table.columns)), strict=True):
                if cell:
                    value = cell.text if cell.value is None else _plain(cell.value)
                    source = cell.provenance, cell.run_id, cell.verdict
                    place = _plain(float(column)) if re.fullmatch(r"\d{1,15}(\.\d+)?", column) else column
                    yield group.title, row.label, place, value, table.title, *source


def _plain(number: float) -> int | float:
    return int(number) if number.is_integer() else number


def write_table(table: Table, format: TableFormat, label: str = "") -> bytes:
    if format == "csv":
        return (",".join(_CSV_COLUMNS) + "\r\n").encode() + csv_lines(_csv(table))
    return (
        "\n".join(_markdown(table) if format == "markdown" else latex_table(table, label)) + "\n"
    ).encode()
