"""Finds the sections of object files that firmware/runtime/sections.ld has no rule for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from elftools.elf.constants import SH_FLAGS

from maskbench_core.reading.text import printable
from maskbench_worker.build.object_file import NOBITS, NOTE, PROGBITS, ObjectFile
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


@dataclass(frozen=True)
class NamedSection:
    name: str
    is_writable: bool
    has_code: bool
    #: It needs no copy in flash.
    is_zero: bool
    #: Some code walks it from `__start_NAME` to `__stop_NAME`, so nothing in it may be dropped.
    is_walked: bool


def _named(code: ObjectFile) -> Iterator[tuple[int, str, int]]:
    """With the flags that they need. `.section .name` alone gives none, and would not be loaded."""
    with_code = None
    for index, (name, header) in enumerate(zip(code.section_names, code.headers, strict=True)):
        is_for_tools = not header.flags & SH_FLAGS.SHF_ALLOC and _FOR_TOOLS.fullmatch(name)
        if header.kind not in (PROGBITS, NOTE, NOBITS) or is_for_tools or _STANDARD.fullmatch(name):
            continue
        if with_code is None:
            with_code = code.sections_marked("$t")
        flags = header.flags | SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_EXECINSTR * (index in with_code)
        yield index, name, flags | SH_FLAGS.SHF_WRITE * (header.kind == NOBITS)


def for_linking(code: ObjectFile) -> bytes:
    return code.with_flags({index: flags for index, _, flags in _named(code)})


def bytes_above_stack(code: ObjectFile) -> int:
    """With the padding that keeps the stack aligned."""
    sections = zip(code.section_names, code.headers, strict=True)
    return sum(header.size + -header.size % 8 for name, header in sections if name == _ABOVE_STACK)


def named_sections(objects: Sequence[ObjectFile]) -> list[NamedSection]:
    """One for each name, in the order in which they first appear."""
    flags: dict[str, int] = {}
    with_contents: set[str] = set()
    for each in objects:
        for index, name, bits in _named(each):
            if not _QUOTABLE.fullmatch(name):
                raise RunFailedError(
                    "build_failed",
                    f"the section {printable(name)[:200]!r} cannot be linked: "
                    'its name must be printable ASCII without any of "*?[]\\',
                )
            flags[name] = flags.get(name, 0) | bits
            if not each.is_zero(index):
                with_contents.add(name)
    wanted = {symbol.name for each in objects for symbol in each.symbols if not symbol.section}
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
