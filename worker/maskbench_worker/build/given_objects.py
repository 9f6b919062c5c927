"""Objects and archives that the user compiled. Each is checked, since no compiler of ours made it."""

import io
import re
import struct
from collections.abc import Iterator

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from maskbench_core.reading.text import printable
from maskbench_worker.build.object_file import NOBITS, ObjectFile
from maskbench_worker.failure import RunFailedError

_ARCHIVE, _THIN_ARCHIVE, _BITCODE = b"!<arch>\n", b"!<thin>\n", b"BC\xc0\xde"
_MEMBER = struct.Struct("16s32x10s2s")
#: 32 bits and little-endian; then, at offset 16, relocatable and for Arm.
_ELF32, _FOR_ARM = b"\x7fELF\x01\x01", b"\x01\x00\x28\x00"
_REBUILD = "compile it with arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -c"
_MATHS = re.compile(
    r"(a?(sin|cos|tan)h?|atan2|sqrt|cbrt|hypot|pow|exp(2|10|m1)?|log(2|10|1p|b)?|erfc?|[lt]gamma|fabs|floor|ceil"
    r"|l{0,2}(round|rint)|nearbyint|trunc|fmod|remainder|fm(in|ax|a)|fdim|ldexp|frexp|modf|scalbn|copysign)[fl]?"
    r"|strto[fd]|atof"
)


def _refusal(name: str, why: str) -> RunFailedError:
    return RunFailedError("build_failed", f"{printable(name)[:300]} {why}")


def is_archive(data: bytes) -> bool:
    return data.startswith((_ARCHIVE, _THIN_ARCHIVE))


def read_object(name: str, data: bytes) -> ObjectFile:
    if data.startswith(_BITCODE):
        raise _refusal(name, "holds LLVM bitcode and no machine code; compile it without -flto")
    if not data.startswith(b"\x7fELF"):
        raise _refusal(name, f"is neither an ELF object nor an archive of them; {_REBUILD}")
    try:
        if data.startswith(_ELF32) and data[16:20] == b"\x02" + _FOR_ARM[1:]:
            raise _refusal(name, "is a linked image, not an object; measure it with `maskbench elf`")
        if len(data) >= 20 and (not data.startswith(_ELF32) or data[16:20] != _FOR_ARM):
            raise _refusal(name, f"is not an object for a 32-bit Arm core; {_REBUILD}")
        code = ObjectFile(data)
        if any(each.kind != NOBITS and each.offset + each.size > len(data) for each in code.headers):
            raise ValueError
        defined = code.defined
    except (struct.error, IndexError, ValueError):
        raise _refusal(name, "is a damaged object file; it may be cut short, so build it again") from None
    if "__gnu_lto_slim" in defined:
        raise _refusal(name, "holds no machine code; compile it without -flto, or with -ffat-lto-objects")
    return code


def read_archive(name: str, data: bytes) -> dict[str, ObjectFile]:
    """Its objects in order, each under a name such as `libx.a(poly.o)`."""
    if data.startswith(_THIN_ARCHIVE):
        raise _refusal(name, "is a thin archive, which only names its objects; make it with `ar rcs`")
    try:
        members = list(_members(data))
    except (struct.error, ValueError):
        raise _refusal(name, "is a damaged archive; it may be cut short, so build it again") from None
    objects: dict[str, ObjectFile] = {}
    for number, (member, contents) in enumerate(members):
        label = f"{name}({member})"
        objects[f"{label} {number}" if label in objects else label] = read_object(label, contents)
    return objects


def _members(data: bytes) -> Iterator[tuple[str, bytes]]:
    """In GNU's format or in BSD's, without their indexes."""
    at, long_names = len(_ARCHIVE), b""
    while at < len(data):
        field, size, mark = _MEMBER.unpack_from(data, at)
        start, name = at + _MEMBER.size, field.rstrip()
        contents = data[start : start + int(size)]
        if mark != b"`\n" or len(contents) != int(size):
            raise ValueError
        at = start + len(contents) + len(contents) % 2
        if name.startswith(b"#1/"):
            name, contents = contents[: int(name[3:])].rstrip(b"\0"), contents[int(name[3:]) :]
        if name == b"//":
            long_names = contents
        elif name not in (b"/", b"/SYM64/") and not name.startswith(b"__.SYMDEF"):
            name = long_names[int(name[1:]) :].partition(b"\n")[0] if name.startswith(b"/") else name
            yield name.rstrip(b"/").decode(errors="replace"), contents


def check_calls(name: str, code: ObjectFile, from_library: set[str]) -> None:
    """Soft-float code links, but it would hand the library's functions their arguments in other registers."""
    if (maths := sorted(filter(_MATHS.fullmatch, code.needed & from_library))) and _is_soft_float(code):
        raise _refusal(
            name,
            f"passes floating-point values in core registers, and the C library's {maths[0]} uses the FPU's; "
            "compile it with -mfloat-abi=hard -mfpu=fpv4-sp-d16",
        )


def _is_soft_float(code: ObjectFile) -> bool:
    """Assembly that was written by hand says neither that it is nor that it is not."""
    try:
        tags = {
            attribute.tag: attribute.value
            for section in ELFFile(io.BytesIO(code.data)).iter_sections("SHT_ARM_ATTRIBUTES")
            for vendor in section.iter_subsections("aeabi")  # type: ignore[attr-defined]
            for scope in vendor.iter_subsubsections()
            for attribute in scope.iter_attributes()
        }
    except ELFError:
        return False
    return bool(tags.get("TAG_ABI_FP_NUMBER_MODEL")) and not tags.get("TAG_ABI_VFP_ARGS")
