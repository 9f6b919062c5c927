"""Finds the sections of object files that firmware/runtime/sections.ld has no rule for."""

import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from elftools.elf.constants import SH_FLAGS

from maskbench_core.reading.text import printable
from maskbench_worker.failure import RunFailedError

_ABOVE_STACK = ".mb_above_stack"
_STANDARD = re.compile(
    r"\.(text|rodata|data|bss|(preinit|init|fini)_array|[cd]tors)(\..*)?|\.eh_frame|\.ARM\.extab.*"
    f"|{re.escape(_ABOVE_STACK)}"
)
#: Among the sections that do not ask to be loaded, those that are meant not to be.
_FOR_TOOLS = re.compile(r"\.(z?debug_.*|comment|stab(str)?|(note|llvm|gnu|ARM|GCC)([._].*)?)")
#: What a linker script can hold between quotes, and neither linker takes for a pattern.
_QUOTABLE = re.compile(r'[^"*?[\]\\\x00-\x1f\x7f-\xff]+')
_TABLE = struct.Struct("<32xI12xHH")
_HEADER, _FLAGS_OFFSET = struct.Struct("<8I8x"), 8
_SYMBOL = struct.Struct("<I10xH")
_PROGBITS, _SYMTAB, _NOTE, _NOBITS, _REL = 1, 2, 7, 8, 9
#: With too many sections for the file's header, the first section's holds the numbers.
_ESCAPED = 0xFFFF


@dataclass(frozen=True)
class NamedSection:
    name: str
    is_writable: bool
    has_code: bool
    #: It needs no copy in flash.
    is_zero: bool
    #: Some code walks it from `__start_NAME` to `__stop_NAME`, so nothing in it may be dropped.
    is_walked: bool


class _Header(NamedTuple):
    name_at: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int


class ObjectFile:
    """Unpacked directly, because pyelftools would take longer than the link."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._table_at, count, names = _TABLE.unpack_from(data)
        first = self._header(0)
        self._headers = [self._header(index) for index in range(count or first.size)]
        self._names = self._headers[first.link if names == _ESCAPED else names]

    def _header(self, index: int) -> _Header:
        return _Header._make(_HEADER.unpack_from(self._data, self._table_at + index * _HEADER.size))

    def _text(self, table: _Header, at: int) -> str:
        start = table.offset + at
        return self._data[start : self._data.index(0, start)].decode("latin-1")

    def _contents(self, header: _Header) -> bytes:
        return b"" if header.kind == _NOBITS else self._data[header.offset : header.offset + header.size]

    def _symbols(self) -> Iterator[tuple[str, int]]:
        for table in (header for header in self._headers if header.kind == _SYMTAB):
            for name_at, index in _SYMBOL.iter_unpack(self._contents(table)):
                yield self._text(self._headers[table.link], name_at), index

    def undefined(self) -> set[str]:
        return {name for name, index in self._symbols() if not index}

    def named(self) -> Iterator[tuple[int, str, _Header]]:
        """With the flags that they need. `.section .name` alone gives none, and would not be loaded."""
        with_code = None
        for index, header in enumerate(self._headers):
            name = self._text(self._names, header.name_at)
            is_for_tools = not header.flags & SH_FLAGS.SHF_ALLOC and _FOR_TOOLS.fullmatch(name)
            if header.kind not in (_PROGBITS, _NOTE, _NOBITS) or is_for_tools or _STANDARD.fullmatch(name):
                continue
            if with_code is None:
                with_code = {home for symbol, home in self._symbols() if symbol.partition(".")[0] == "$t"}
            flags = header.flags | SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_EXECINSTR * (index in with_code)
            yield index, name, header._replace(flags=flags | SH_FLAGS.SHF_WRITE * (header.kind == _NOBITS))

    def bytes_above_stack(self) -> int:
        """With the padding that keeps the stack aligned."""
        sizes = (each.size for each in self._headers if self._text(self._names, each.name_at) == _ABOVE_STACK)
        return sum(size + -size % 8 for size in sizes)

    def is_zero(self, index: int) -> bool:
        holds_addresses = any(header.kind == _REL and header.info == index for header in self._headers)
        return not holds_addresses and not self._contents(self._headers[index]).strip(b"\0")

    def for_linking(self) -> bytes:
        data = bytearray(self._data)
        for index, _, header in self.named():
            struct.pack_into("<I", data, self._table_at + index * _HEADER.size + _FLAGS_OFFSET, header.flags)
        return bytes(data)


def named_sections(objects: Iterable[ObjectFile]) -> list[NamedSection]:
    """One for each name, in the order in which they first appear."""
    objects = list(objects)
    flags: dict[str, int] = {}
    with_contents: set[str] = set()
    for each in objects:
        for index, name, header in each.named():
            if not _QUOTABLE.fullmatch(name):
                raise RunFailedError(
                    "build_failed",
                    f"the section {printable(name)[:200]!r} cannot be linked: "
                    'its name must be printable ASCII without any of "*?[]\\',
                )
            flags[name] = flags.get(name, 0) | header.flags
            if not each.is_zero(index):
                with_contents.add(name)
    wanted = set().union(*(each.undefined() for each in objects)) if flags else set()
    return [
        NamedSection(
            name,
            is_writable=bool(bits & SH_FLAGS.SHF_WRITE),
            has_code=bool(bits & SH_FLAGS.SHF_EXECINSTR),
            is_zero=name not in with_contents,
            is_walked=not wanted.isdisjoint((f"__start_{name}", f"__stop_{name}")),
        )
        for name, bits in flags.items()
    ]
