"""Source lines by address, from an image's DWARF."""

import posixpath
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from elftools.elf.elffile import ELFFile

from maskbench_core.reading.text import printable


class _Span(NamedTuple):
    start: int
    end: int
    file: str
    line: int


class LineTable:
    """Reads only the units that it is asked about, because reading all can take longer than a run."""

    def __init__(self, elf: ELFFile) -> None:
        self._dwarf: Any = None
        self._index: Any = None
        self._spans: dict[int | None, list[_Span]] = {}
        # Lines only help to explain a result, so damaged debug information loses nothing else.
        with suppress(Exception):
            self._dwarf = elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
            self._index = self._dwarf.get_aranges()

    def at(self, address: int) -> tuple[str | None, int | None]:
        unit = self._index.cu_offset_at_addr(address) if self._index and self._index.entries else None
        if unit not in self._spans:
            self._spans[unit] = sorted(self._read(unit))
        spans = self._spans[unit]
        after = bisect_right(spans, address, key=lambda span: span.start)
        if after and address < (span := spans[after - 1]).end:
            return span.file, span.line
        return None, None

    def _read(self, offset: int | None) -> Iterator[_Span]:
        """The unit at `offset`, or without one all that the index leaves out, as clang's are."""
        with suppress(Exception):
            if offset is None:
                indexed = {entry.info_offset for entry in self._index.entries} if self._index else set()
                units = [unit for unit in self._dwarf.iter_CUs() if unit.cu_offset not in indexed]
            else:
                units = [self._dwarf.get_CU_at(offset)]
            for unit in units:
                if program := self._dwarf.line_program_for_CU(unit):
                    yield from _spans_of(program)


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
