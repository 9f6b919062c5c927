"""An object file, unpacked directly, because pyelftools would take longer than the link."""

import struct
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

_TABLE = struct.Struct("<32xI12xHH")
_HEADER, _FLAGS_OFFSET = struct.Struct("<8I8x"), 8
_SYMBOL = struct.Struct("<I8xBxH")
PROGBITS, _SYMTAB, NOTE, NOBITS, _REL = 1, 2, 7, 8, 9
_LOCAL, _GLOBAL = 0, 1
#: With too many sections for the file's header, the first section's holds the numbers.
_ESCAPED = 0xFFFF


class Header(NamedTuple):
    name_at: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int


class Symbol(NamedTuple):
    name: str
    binding: int
    #: 0 if it is not defined here.
    section: int
    #: Of its entry in the file.
    offset: int


class ObjectFile:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._table_at, count, names = _TABLE.unpack_from(data)
        first = self._header(0)
        self.headers = [self._header(index) for index in range(count or first.size)]
        table = self.headers[first.link if names == _ESCAPED else names]
        self.section_names = [self._text(table, header.name_at) for header in self.headers]

    def _header(self, index: int) -> Header:
        return Header._make(_HEADER.unpack_from(self.data, self._table_at + index * _HEADER.size))

    def _text(self, table: Header, at: int) -> str:
        start = table.offset + at
        return self.data[start : self.data.index(0, start)].decode("latin-1")

    def _contents(self, header: Header) -> bytes:
        return b"" if header.kind == NOBITS else self.data[header.offset : header.offset + header.size]

    def _read_symbols(self) -> Iterator[Symbol]:
        for table in (header for header in self.headers if header.kind == _SYMTAB):
            for number, (name_at, info, index) in enumerate(_SYMBOL.iter_unpack(self._contents(table))):
                name = self._text(self.headers[table.link], name_at)
                yield Symbol(name, info >> 4, index, table.offset + number * _SYMBOL.size)

    @cached_property
    def symbols(self) -> list[Symbol]:
        return list(self._read_symbols())

    @cached_property
    def defined(self) -> set[str]:
        """What other objects can refer to."""
        return {each.name for each in self.symbols if each.section and each.binding != _LOCAL}

    @cached_property
    def needed(self) -> set[str]:
        """What another object must define. A weak reference may go without."""
        return {each.name for each in self.symbols if not each.section and each.binding == _GLOBAL}

    def sections_marked(self, mark: str) -> set[int]:
        """Those in which the assembler marked Thumb code ($t) or Arm code ($a)."""
        return {each.section for each in self.symbols if each.name.partition(".")[0] == mark}

    def is_zero(self, index: int) -> bool:
        holds_addresses = any(header.kind == _REL and header.info == index for header in self.headers)
        return not holds_addresses and not self._contents(self.headers[index]).strip(b"\0")

    def with_flags(self, flags: Mapping[int, int]) -> bytes:
        """`flags` are by section."""
        data = bytearray(self.data)
        for index, bits in flags.items():
            struct.pack_into("<I", data, self._table_at + index * _HEADER.size + _FLAGS_OFFSET, bits)
        return bytes(data)

    def giving_way(self, names: Collection[str]) -> "ObjectFile":
        """It refers to these names in place of defining them. Its code stays as it was compiled."""
        if self.defined.isdisjoint(names):
            return self
        data = bytearray(self.data)
        for each in self.symbols:
            if each.binding != _LOCAL and each.name in names:
                struct.pack_into("<8xB3x", data, each.offset + 4, _GLOBAL << 4)
        return ObjectFile(bytes(data))


@dataclass(frozen=True)
class Input:
    """An object on its way to the linker."""

    #: The file that it came from, for messages.
    name: str
    code: ObjectFile
    is_harness: bool = False
    is_fallback: bool = False


def unresolved(inputs: Sequence[Input]) -> set[str]:
    needed = {name for each in inputs for name in each.code.needed}
    return needed.difference(*(each.code.defined for each in inputs))
