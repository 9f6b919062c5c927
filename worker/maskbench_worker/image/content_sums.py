"""A number for the contents of a function or table that is the same wherever the linker puts things.

It is a sum over instructions and constants, so an edit and its revert cancel even beside other edits.
"""

import math
import re
import zlib
from collections.abc import Collection, Iterable

_LITERAL = re.compile(r"\[pc, #(\w+)\]")
_CONSTANT = re.compile(r"#(-?\w+)$")
#: Their constants are distances.
_PLACING = re.compile(r"(b|bl|blx|cbn?z|adr|b(eq|ne|hs|lo|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le))(\.\w)?")

#: Address, size, mnemonic and operands.
Instruction = tuple[int, int, str, str]


def _hash(*parts: object) -> int:
    return zlib.crc32(repr(parts).encode())


def data_sum(data: bytes, pages: Collection[int]) -> int:
    """`pages` are the upper halves of the image's addresses. A word that points there is left out."""
    words = (int.from_bytes(data[start : start + 4], "little") for start in range(0, len(data), 4))
    return sum(_hash(word) for word in words if word >> 16 not in pages)


def code_sum(instructions: Iterable[Instruction], code: bytes, start: int, pages: Collection[int]) -> int:
    """Of its mnemonics and constants. From the first literal on, the bytes count as data."""
    total, literals = 0, math.inf
    lower_halves: dict[str, int] = {}
    for address, size, mnemonic, operands in instructions:
        if address + size > literals:
            break
        if literal := _LITERAL.search(operands):
            literals = min(literals, (address & ~3) + 4 + int(literal[1], 0))
        constant = None if _PLACING.fullmatch(mnemonic) else _CONSTANT.search(operands)
        own, register = _hash(mnemonic, constant and constant[1]), operands.partition(",")[0]
        if mnemonic.startswith("movw"):
            lower_halves[register] = own
        if mnemonic.startswith("movt") and constant and int(constant[1], 0) in pages:
            own = _hash(mnemonic) - lower_halves.pop(register, 0)
        # A nop may only align the literals.
        total += 0 if mnemonic == "nop" else own
    return total if literals == math.inf else total + data_sum(code[int(literals) - start :], pages)
