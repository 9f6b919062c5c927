"""Where a prebuilt image starts: at a named function, or at its vector table."""

import re

from maskbench_core.chips.profiles import Profile
from maskbench_core.errors import BadInputError
from maskbench_worker.emulator.stops import ARM_CODE
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.elf import Image
from maskbench_worker.image.names import function_address

_VECTOR_SECTIONS = re.compile(r"\.?(isr_)?(vector|intvec).*", re.IGNORECASE)
#: Where the architecture puts RAM. A first word outside it is no stack pointer.
_ANY_RAM = range(0x1000_0000, 0x4000_0000)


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
