"""Writing to the terminal: results on standard output, everything else on standard error."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from maskbench_core.errors import BadInputError
from maskbench_core.reading.text import printable as one_line

if TYPE_CHECKING:
    from rich.console import Console

EXIT_FINDING = 1
EXIT_BAD_INPUT = 2
EXIT_CANNOT_RUN = 3
EXIT_INTERRUPTED = 130
_UNLIMITED_WIDTH = 10_000
_GAP = 2
Shown = TypeVar("Shown")


def printable(text: str) -> str:
    """Users' text, which may span lines."""
    return one_line(text, keep="\n\t")


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def print_json(document: Any) -> None:
    """It may be a record, or hold some."""
    print(json.dumps(document, indent=2, default=lambda record: record.model_dump(mode="json")))


def print_as(as_json: bool, shown: Shown, print_text: Callable[[Shown], None]) -> None:
    (print_json if as_json else print_text)(shown)


def console() -> "Console":
    from rich.console import Console  # slow to import, and JSON needs none of it

    width = None if sys.stdout.isatty() else _UNLIMITED_WIDTH
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=True, width=width)


def print_line(text: str = "", style: str = "") -> None:
    console().print(printable(text), style=style)


@dataclass(frozen=True)
class Column:
    header: str
    cells: Sequence[str]
    numeric: bool = False
    #: Left out, from the right, when the terminal is too narrow. A number is never cut short.
    optional: bool = False

    @property
    def width(self) -> int:
        return max(len(printable(text)) for text in (self.header, *self.cells))

    def pad(self, text: str, width: int) -> str:
        return printable(text).rjust(width) if self.numeric else printable(text).ljust(width)


def print_table(columns: Sequence[Column], row_styles: Sequence[str] = ()) -> None:
    out = console()
    shown = [(column, column.width) for column in columns]
    left_out = []
    for entry in reversed(shown[:]):
        if entry[0].optional and sum(width + _GAP for _, width in shown) - _GAP > out.width:
            shown.remove(entry)
            left_out.append(entry[0].header)
    gap = " " * _GAP
    out.print(gap.join(column.pad(column.header, width) for column, width in shown).rstrip(), style="bold")
    for row in range(len(columns[0].cells)):
        line = gap.join(column.pad(column.cells[row], width) for column, width in shown).rstrip()
        out.print(line, style=row_styles[row] if row_styles else "")
    if left_out:
        out.print(f"Too narrow for: {', '.join(reversed(left_out))}. --json has them all.", style="dim")


def shown_time(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else ""


def print_rows(headers: Sequence[str], rows: Sequence[Sequence[object]], if_empty: str) -> None:
    if not rows:
        print(if_empty)
        return
    columns = []
    for header, cells in zip(headers, zip(*rows, strict=True), strict=True):
        texts = ["" if cell is None else str(cell).partition("\n")[0] for cell in cells]
        columns.append(Column(header, texts, numeric=any(isinstance(cell, int) for cell in cells)))
    print_table(columns)


def write_file(path: Path, contents: bytes) -> None:
    try:
        path.write_bytes(contents)
    except OSError as error:
        raise BadInputError(f"cannot be written: {error.strerror}", source=str(path)) from None


@contextmanager
def progress(title: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, and a line for each tenth in a log."""
    if not sys.stderr.isatty():
        reported: set[int] = set()

        def log(done: int, total: int) -> None:
            if (tenth := 10 * done // total) not in reported:
                reported.add(tenth)
                say(f"{done}/{total} runs finished")

        yield log
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(printable(title)[:40], total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
