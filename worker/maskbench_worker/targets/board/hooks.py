"""A copy of an image in which each call into a component passes through firmware/runtime/survey_hooks.S.

Only the targets of calls change, so the measured code keeps its addresses and its timing.
"""

import struct
from collections.abc import Iterator, Mapping, Sequence

from maskbench_core.analyses.profiling import component_of
from maskbench_worker.image.elf import Image
from maskbench_worker.targets.board.firmware import flash_contents

_PUSH_R0_LR, _NOP = b"\x01\xb5", b"\x00\xbf"
#: The second halfword, without its offset, of BL and of B.W.
_BL, _B, _KIND_MASK = 0xD000, 0x9000, 0xD000
#: Where the first BL of a stub returns to, which names the stub on the chip.
_SITE_OFFSET = 7


def encode_branch(kind: int, at: int, target: int) -> bytes:
    offset = target - at - 4
    sign = offset >> 24 & 1
    j1, j2 = (~(offset >> bit ^ sign) & 1 for bit in (23, 22))
    return struct.pack(
        "<2H", 0xF000 | sign << 10 | offset >> 12 & 0x3FF, kind | j1 << 13 | j2 << 11 | offset >> 1 & 0x7FF
    )


def branches(code: bytes, origin: int) -> Iterator[tuple[int, int, int]]:
    """The kind, address and target of all that reads as a BL or a B.W, at any halfword."""
    halves = struct.unpack_from(f"<{len(code) // 2}H", code)
    for index, first in enumerate(halves[:-1]):
        if first >> 11 == 0b11110 and (kind := (second := halves[index + 1]) & _KIND_MASK) in (_BL, _B):
            sign = first >> 10 & 1
            i1, i2 = (~(second >> bit ^ sign) & 1 for bit in (13, 11))
            offset = -sign << 24 | i1 << 23 | i2 << 22 | (first & 0x3FF) << 12 | (second & 0x7FF) << 1
            yield kind, (at := origin + 2 * index), at + 4 + offset


class HookedImage:
    def __init__(self, image: Image, components: Mapping[str, Sequence[str]], operation: str) -> None:
        self._image = image
        self._origin, contents = flash_contents(image)
        self._contents = bytearray(contents + b"\xff" * (-len(contents) % 4))
        #: The hooked functions, by what the chip calls their stubs.
        self.names: dict[int, str] = {}
        self.entry = self._add_stub(image.symbols[operation].address, operation)
        #: A hooked call of a hooked call of nothing, which shows what the hooks cost.
        self.empty_entry = self._add_stub(self._add_stub(image.symbols["mb_empty_operation"].address, ""), "")
        self._redirect_calls(components)

    @property
    def contents(self) -> bytes:
        return bytes(self._contents)

    def _add_stub(self, target: int, name: str) -> int:
        at = self._origin + len(self._contents)
        enter, leave = (self._image.symbols[f"mb_board_{hook}"].address for hook in ("enter", "leave"))
        self._contents += _PUSH_R0_LR + encode_branch(_BL, at + 2, enter) + encode_branch(_BL, at + 6, target)
        self._contents += encode_branch(_B, at + 10, leave) + _NOP
        self.names[at + _SITE_OFFSET] = name
        return at

    def _redirect_calls(self, components: Mapping[str, Sequence[str]]) -> None:
        image = self._image
        names = {function.address: image.name_at(function.address) for function in image.functions}
        owners = {address: component_of(components, name) for address, name in names.items()}
        stubs: dict[int, int] = {}
        for caller in image.functions:
            for kind, at, target in branches(image.read(caller.address, caller.size), caller.address):
                # Other bytes hit a function's very start with odds of one in a billion.
                if owners.get(target) not in (None, owners[caller.address]):
                    if target not in stubs:
                        stubs[target] = self._add_stub(target, names[target])
                    offset = at - self._origin
                    self._contents[offset : offset + 4] = encode_branch(kind, at, stubs[target])
