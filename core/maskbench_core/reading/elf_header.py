"""Tells from its header whether a file can be firmware, so that a wrong one is never queued."""

import struct

from maskbench_core.errors import BadInputError

_HEADER = struct.Struct("<16sHHIIIIIHHHHHH")
_ARM, _EXECUTABLE = 40, 2
_MACHINES = {
    3: "x86",
    8: "MIPS",
    40: "Arm",
    62: "x86-64",
    83: "AVR",
    94: "Xtensa",
    183: "AArch64",
    243: "RISC-V",
}
_TYPES = {1: "an object file; link it first", 3: "a shared library or a Linux program", 4: "a core dump"}
_LOOKALIKES = {
    b":": "Intel HEX",
    b"S0": "Motorola S-records",
    b"!<arch>": "a static library",
    b"\x1f\x8b": "a gzip file",
    b"PK": "a zip file",
    b"version https://git-lfs": "a Git LFS pointer",
}


def _mistake(data: bytes) -> str | None:
    if not data:
        return "is empty"
    if not data.startswith(b"\x7fELF"):
        kind = next((name for start, name in _LOOKALIKES.items() if data.startswith(start)), None)
        return f"is not an ELF file{f' but {kind}' if kind else ''}; pass the linker's output (.elf, .axf)"
    if len(data) < _HEADER.size:
        return f"is truncated: it has only {len(data)} bytes"
    ident, kind, machine, _, _, segments_at, sections_at, _, _, *tables, _ = _HEADER.unpack_from(data)
    if ident[5] != 1:
        return "is big-endian; a Cortex-M4 image is little-endian"
    if machine != _ARM or ident[4] != 1:
        return f"is for {_MACHINES.get(machine, f'machine {machine}')}, not for a 32-bit Arm Cortex-M4"
    if kind != _EXECUTABLE:
        return f"is {_TYPES.get(kind, 'not an executable')}"
    needed = max(segments_at + tables[0] * tables[1], sections_at + tables[2] * tables[3])
    if needed > len(data):
        return f"is truncated: it has {len(data):,} bytes, and its tables end at {needed:,}"
    return None


def check_elf_header(data: bytes, source: str | None) -> None:
    if mistake := _mistake(data):
        raise BadInputError(mistake, source=source)
