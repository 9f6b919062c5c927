"""An ST chip's device id, its unique id and the size of its flash (RM0090, RM0432)."""

import hashlib
from dataclasses import dataclass

from maskbench_core.chips.profiles import PAGE_BYTES, Bank, Profile

_DBGMCU_IDCODE, _FIRST_REVISION = 0xE004_2000, 0x1000_0000
_UNIQUE_ID = hashlib.sha256(b"virtual").digest()[:12]


@dataclass(frozen=True)
class Signature:
    #: DEV_ID of DBGMCU_IDCODE.
    device_id: int
    unique_id_address: int
    flash_size_address: int

    @property
    def registers(self) -> dict[int, int]:
        return {_DBGMCU_IDCODE: _FIRST_REVISION | self.device_id}

    @property
    def bank(self) -> Bank:
        origin = self.unique_id_address - self.unique_id_address % PAGE_BYTES
        return Bank(name="system-memory", origin=origin, size=PAGE_BYTES, executable=False)

    def contents(self, profile: Profile) -> bytes:
        """Of `bank`. The rest of it reads as erased."""
        page = bytearray(b"\xff" * PAGE_BYTES)
        kib = (profile.flash.size >> 10).to_bytes(2, "little")
        for address, value in ((self.unique_id_address, _UNIQUE_ID), (self.flash_size_address, kib)):
            page[address % PAGE_BYTES : address % PAGE_BYTES + len(value)] = value
        return bytes(page)


#: By platform.
SIGNATURES = {
    "stm32f407": Signature(0x413, 0x1FFF_7A10, 0x1FFF_7A22),
    "stm32l4r5": Signature(0x470, 0x1FFF_7590, 0x1FFF_75E0),
}


def signature_of(profile: Profile) -> Signature | None:
    """A profile that has memory of its own at that address keeps it."""
    signature = SIGNATURES.get(profile.platform)
    return None if signature is None or profile.bank_at(signature.bank.origin) else signature
