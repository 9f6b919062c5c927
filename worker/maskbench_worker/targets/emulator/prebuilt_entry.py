"""Where a prebuilt image starts: at a named function, or at its vector table."""

import re

from maskbench_core.chips.profiles import Profile
from maskbench_core.errors import BadInputError, unknown
from maskbench_worker.emulator.stops import ARM_CODE
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.elf import Image

_VECTOR_SECTIONS = re.compile(r"\.?(isr_)?(vector|intvec).*", re.IGNORECASE)
#: Where the architecture puts RAM. A first word outside it is no stack pointer.
_ANY_RAM = range(0x1000_0000, 0x4000_0000)


def function_address(image: Image, call: str, source: str | None = None) -> int:
    """`call` is a symbol, or an address in hexadecimal."""

    def refusal(message: str) -> BadInputError:
        return BadInputError(message, source=source)

    if re.fullmatch(r"0[xX][0-9a-fA-F]{1,8}", call):
        if not image.read(address := int(call, 16) & ~1, 2):
            raise refusal(f"has no code at {address:#010x}")
        return address
    if not image.all_symbols:
        raise refusal(
            f"is stripped, so {call!r} cannot be found; use the unstripped file, or give an address"
        )
    if call not in image.symbols:
        clones = sorted(name for name in image.symbols if name.startswith(f"{call}."))
        if clones:
            raise refusal(f"has {call!r} only as {', '.join(clones)}, which the compiler has specialised")
        raise refusal(unknown("function", call, {function.name for function in image.functions}))
    symbol = image.symbols[call]
    if not symbol.is_code:
        raise refusal(f"has {call!r} as data, not as a function")
    namesakes = sorted({other.address for other in image.all_symbols if other.name == call and other.is_code})
    if symbol.is_local and len(namesakes) > 1:
        addresses = ", ".join(f"{address:#010x}" for address in namesakes)
        raise refusal(f"has {len(namesakes)} static functions named {call!r}; give one address: {addresses}")
    return symbol.address


def _first_vectors(image: Image, address: int) -> tuple[int, int]:
    words = image.read(address, 8)
    return int.from_bytes(words[:4], "little"), int.from_bytes(words[4:], "little")


def vector_table(image: Image, source: str | None = None) -> int:
    """The first plausible one: a section named so, else the start of any other."""
    loaded = [segment for segment in image.segments if segment.data]
    for segment in sorted(loaded, key=lambda each: (not _VECTOR_SECTIONS.fullmatch(each.name), each.address)):
        stack_top, reset = _first_vectors(image, segment.address)
        if stack_top in _ANY_RAM and stack_top % 4 == 0 and image.read(reset & ~1, 2):
            return segment.address
    raise BadInputError("has no vector table to boot from; name a function with --call", source=source)


def initial_stack(image: Image, table: int, profile: Profile) -> int:
    stack_top, _ = _first_vectors(image, table)
    if profile.bank_at(stack_top - 4) not in profile.ram:
        raise RunFailedError(
            "does_not_fit",
            f"its stack starts at {stack_top:#010x}, where {profile.name} has no RAM; is the profile right?",
        )
    return stack_top


def check_entry(image: Image, call: str | None, source: str | None = None) -> int:
    """The function's address, or without one the vector table's. Raises BadInputError if there is none."""
    entry = function_address(image, call, source) if call else vector_table(image, source)
    first = entry if call else _first_vectors(image, entry)[1] & ~1
    if image.is_arm_code(first):
        raise BadInputError(f"{image.name_at(first)} is {ARM_CODE}", source=source)
    return entry
