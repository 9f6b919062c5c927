"""Source lines by address, from an image's DWARF."""

import posixpath
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from elftools.elf.elffile import ELFFile

from maskbench_core.text import printable


class _Span(NamedTuple):
    start: int
    end: int
    file: str
    line: int


class LineTable:
    def __init__(self, elf: ELFFile) -> None:
        self._spans: list[_Span] = []
        # Lines only help to explain a result, so damaged debug information loses nothing else.
        with suppress(Exception):
            dwarf = elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
            for unit in dwarf.iter_CUs():
                if program := dwarf.line_program_for_CU(unit):
                    self._spans += _spans_of(program)
        self._spans.sort()

    def at(self, address: int) -> tuple[str | None, int | None]:
        after = bisect_right(self._spans, address, key=lambda span: span.start)
        if after and address < (span := self._spans[after - 1]).end:
            return span.file, span.line
        return None, None


def _file_names(program: Any) -> list[str]:
    """By the line program's numbers. Folder 0, where the compiler ran, is left out."""
    padding = [b""] if program.header.version < 5 else []
    folders = [b"", *[*padding, *program["include_directory"]][1:]]
    paths = padding + [posixpath.join(folders[file.dir_index], file.name) for file in program["file_entry"]]
    return [printable(posixpath.normpath(path).decode(errors="replace")) for path in paths]


def _spans_of(program: Any) -> Iterator[_Span]:
    rows = [entry.state for entry in program.get_entries() if entry.state]
    files = _file_names(program)
    last, is_discarded = None, False
    for row in rows:
        if last is None:
            # The linker moves the lines of code that it drops to address 0.
            is_discarded = row.address == 0
        elif row.address > last.address and last.line and not is_discarded:
            yield _Span(last.address, row.address, files[last.file], last.line)
        last = None if row.end_sequence else row
