"""A linked Cortex-M ELF: what to load, and what its addresses are called."""

import hashlib
import io
import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from maskbench_core.chips.profiles import Profile
from maskbench_core.errors import BadInputError
from maskbench_core.reading.elf_header import check_elf_header
from maskbench_core.reading.text import printable
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.lines import LineTable

_SYMBOL_ENTRY = struct.Struct("<IIIBBH")
_NOTYPE, _OBJECT, _FUNCTION = 0, 1, 2
_LOCAL, _GLOBAL = 0, 1
_MAX_NAME_BYTES = 500
#: What linker scripts call their marks. Such a mark may share an address with untyped code.
_LINKER_MARK = re.compile(r"_+[se]?(text|rodata|code).*|.*_(start|end|image)_*", re.IGNORECASE)


class Segment(NamedTuple):
    name: str
    #: Where the running program sees it.
    address: int
    size: int
    #: Where `data` is stored in the chip. Initialised RAM is copied from there.
    load_address: int
    #: Empty for zero-filled memory.
    data: bytes


class Symbol(NamedTuple):
    name: str
    #: Without the Thumb bit.
    address: int
    size: int
    is_code: bool
    is_typed: bool
    binding: int
    section_end: int

    @property
    def end(self) -> int:
        return self.address + self.size

    @property
    def is_local(self) -> bool:
        return self.binding == _LOCAL


class Location(NamedTuple):
    address: int
    function: str | None
    file: str | None
    line: int | None

    def __str__(self) -> str:
        source = f" at {self.file}:{self.line}" if self.file else ""
        return f"{self.function or 'code without a symbol'}{source} (pc {self.address:#010x})"


def _rank(symbol: Symbol) -> tuple[bool, bool, bool, bool]:
    """The higher, the better it names its address."""
    is_mark = bool(_LINKER_MARK.fullmatch(symbol.name))
    return symbol.is_typed, not is_mark, symbol.binding == _GLOBAL, symbol.size > 0


@dataclass(frozen=True)
class Image:
    #: None for a chip that a debugger fills.
    elf: ELFFile | None
    segments: list[Segment]
    all_symbols: list[Symbol]
    #: The assembler's marks of where ARM code ($a), Thumb code ($t) and data ($d) begin.
    #: Those of maskbench.h's declarations for proofs start with $ too.
    marks: list[Symbol] = field(default_factory=list)

    @classmethod
    def load(cls, data: bytes, source: str | None = None) -> Self:
        """Raises BadInputError unless `data` is a whole, linked, 32-bit Arm ELF."""
        check_elf_header(data, source)
        try:
            elf = ELFFile(io.BytesIO(data))
            sections = list(elf.iter_sections())
            segments = list(_read_segments(elf, sections, data))
            symbols = list(_read_symbols(sections, data))
        except Exception as error:  # pyelftools raises all kinds on a damaged file
            raise BadInputError(
                f"is a damaged ELF file: {printable(str(error))[:200]}", source=source
            ) from None
        if not any(segment.data for segment in segments):
            raise BadInputError("holds no code to load; is it a file of debug information?", source=source)
        marks = [symbol for symbol in symbols if symbol.name.startswith("$")]
        return cls(elf, segments, [symbol for symbol in symbols if not symbol.name.startswith("$")], marks)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the bytes loaded into the chip, in the order of their addresses."""
        loaded = sorted(self.segments, key=lambda segment: segment.load_address)
        return hashlib.sha256(b"".join(segment.data for segment in loaded)).hexdigest()

    @cached_property
    def symbols(self) -> dict[str, Symbol]:
        """By name. A global symbol hides local ones."""
        ordered = sorted(self.all_symbols, key=lambda symbol: not symbol.is_local)
        return {symbol.name: symbol for symbol in ordered}

    @cached_property
    def _labels(self) -> dict[int, Symbol]:
        code = sorted((symbol for symbol in self.all_symbols if symbol.is_code), key=_rank)
        return {symbol.address: symbol for symbol in code}

    @cached_property
    def functions(self) -> list[Symbol]:
        """In order and without overlap. One without a size runs up to the next."""
        starts: list[Symbol] = []
        for _, symbol in sorted(self._labels.items()):
            is_inside = bool(starts) and symbol.address < starts[-1].end
            if symbol.is_typed or (not symbol.is_local and not is_inside):
                starts.append(symbol)
        limits = [*(symbol.address for symbol in starts[1:]), 1 << 32]
        return [
            symbol._replace(
                size=min(symbol.end if symbol.size else symbol.section_end, limit) - symbol.address
            )
            for symbol, limit in zip(starts, limits, strict=False)
        ]

    def function_at(self, address: int) -> Symbol | None:
        after = bisect_right(self.functions, address, key=lambda function: function.address)
        return self.functions[after - 1] if after and address < self.functions[after - 1].end else None

    def _label_before(self, address: int) -> Symbol | None:
        """Assembly may name a routine by a plain label, which has neither a type nor a size."""
        earlier = (each for each in self._labels.values() if each.address <= address < each.section_end)
        nearest = max(earlier, key=lambda label: label.address, default=None)
        return nearest if nearest and not nearest.is_typed else None

    def name_at(self, entry: int) -> str:
        """What to call the routine that is entered at this address."""
        if label := self._labels.get(entry):
            return label.name
        function = self.function_at(entry)
        return f"{function.name}+{entry - function.address:#x}" if function else f"sub_{entry:08x}"

    @cached_property
    def _lines(self) -> LineTable | None:
        return LineTable(self.elf) if self.elf else None

    def locate(self, pc: int) -> Location:
        function = self.function_at(pc) or self._label_before(pc)
        line = self._lines.at(pc) if self._lines else (None, None)
        return Location(pc, function.name if function else None, *line)

    def read(self, address: int, size: int) -> bytes:
        """The bytes at a run-time address; fewer where the image ends."""
        for segment in self.segments:
            if 0 <= (offset := address - segment.address) < len(segment.data):
                return segment.data[offset : offset + size]
        return b""

    def is_arm_code(self, address: int) -> bool:
        """Code in the instruction set that a Cortex-M lacks. A stripped image does not tell."""
        mapping = (mark for mark in self.marks if mark.name.startswith(("$a", "$t", "$d")))
        before = (mark for mark in mapping if mark.address <= address < mark.section_end)
        last = max(before, key=lambda mark: (mark.address, mark.name.startswith("$t")), default=None)
        return last is not None and last.name.startswith("$a")

    def has_code_in_ram(self, profile: Profile) -> bool:
        return any(profile.bank_at(function.address) in profile.ram for function in self.functions)

    def check_fits(self, profile: Profile) -> None:
        for segment in self.segments:
            for start, size in ((segment.load_address, len(segment.data)), (segment.address, segment.size)):
                reached = start
                while reached < start + size and (window := profile.window_at(reached)):
                    reached = window.stop
                if reached < start + size:
                    banks = ", ".join(f"{b.name} {b.size:,} bytes at {b.origin:#010x}" for b in profile.banks)
                    raise RunFailedError(
                        "does_not_fit",
                        f"{segment.name} needs {size:,} bytes at {start:#010x}, and {profile.name} has no "
                        f"memory at {reached:#010x} (it has {banks})",
                    )


def _contents(data: bytes, offset: int, size: int) -> bytes:
    if offset + size > len(data):
        raise ValueError("it ends before its contents do, so it may be truncated")
    return data[offset : offset + size]


def _read_segments(elf: ELFFile, sections: list[Any], data: bytes) -> Iterator[Segment]:
    """From sections where there are any, because a program header may also cover the file's own headers."""
    loads = [segment.header for segment in elf.iter_segments("PT_LOAD")]
    allocated = [s for s in sections if s["sh_flags"] & SH_FLAGS.SHF_ALLOC and s["sh_size"]]
    for section in allocated:
        address, offset, size = section["sh_addr"], section["sh_offset"], section["sh_size"]
        stored = (h.p_paddr + offset - h.p_offset for h in loads if 0 <= offset - h.p_offset < h.p_filesz)
        contents = b"" if section["sh_type"] == "SHT_NOBITS" else _contents(data, offset, size)
        yield Segment(printable(section.name), address, size, next(stored, address), contents)
    for number, header in enumerate([] if allocated else loads):
        contents = _contents(data, header.p_offset, header.p_filesz)
        yield Segment(f"segment {number}", header.p_vaddr, header.p_memsz, header.p_paddr, contents)


def _read_symbols(sections: list[Any], data: bytes) -> Iterator[Symbol]:
    """Unpacked directly: pyelftools takes thirty times as long, on every run."""
    headers = [section.header for section in sections]
    for table in (header for header in headers if header.sh_type == "SHT_SYMTAB"):
        names = _contents(data, headers[table.sh_link].sh_offset, headers[table.sh_link].sh_size)
        entries = _SYMBOL_ENTRY.iter_unpack(_contents(data, table.sh_offset, table.sh_size))
        for name_at, value, size, info, _, index in entries:
            name, kind = names[name_at : name_at + _MAX_NAME_BYTES].partition(b"\0")[0], info & 15
            if not index or not name or kind > _FUNCTION:
                continue
            home = headers[index] if index < len(headers) else None
            end = home.sh_addr + home.sh_size if home else 0
            in_code = home is not None and bool(home.sh_flags & SH_FLAGS.SHF_EXECINSTR) and value < end
            address = value & ~1 if kind == _FUNCTION else value
            is_code = address < end if kind == _FUNCTION else kind == _NOTYPE and in_code and not value & 1
            text = printable(name.decode(errors="replace"))
            yield Symbol(text, address, size, is_code, kind != _NOTYPE, info >> 4, end)
