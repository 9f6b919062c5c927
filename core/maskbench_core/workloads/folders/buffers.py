"""What the harnesses of both kinds of scheme folder take and give."""

import struct
from collections.abc import Mapping

from maskbench_core.workloads.workload import Reader

#: The room in `mb_coins`.
COIN_BYTES = 128
#: In bytes, by symbol, as the folder's api.h has them.
Sizes = Mapping[str, int]


def coins(given: bytes = b"") -> dict[str, bytes]:
    """What `randombytes` gives first in the next call."""
    return {"mb_coins": struct.pack("<II", len(given), 0) + given}


def took_coins(read: Reader) -> bool:
    return number(read("mb_coins")[4:8]) > 0


def stale(sizes: Sizes, *outputs: str) -> dict[str, bytes]:
    """Written beforehand, so that an earlier call's output cannot pass for this one's."""
    return {symbol: b"\xa5" * sizes[symbol] for symbol in outputs}


def number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def flipped(data: bytes, at: int) -> bytes:
    """With the lowest bit of one byte changed."""
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
