"""Hashes are checked against hashlib, and the bare permutation against FIPS 202's definition."""

import hashlib
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import xor
from random import Random
from typing import Any

import numpy as np

from maskbench_core.workloads import dealing
from maskbench_core.workloads.sharings import mask_bytes, pack_words, unmask_bytes
from maskbench_core.workloads.workload import Case, Reader, Trial, WrongOutputError

STATE_BYTES = 200
#: In the order of the harness's table.
RATES = {"sha3-512": 72, "shake128": 168, "shake256": 136}
#: Masked, public and masked bytes.
Sizes = tuple[int, int, int]


def _rotate(lane: Any, by: int) -> Any:
    return (lane << by % 64 | lane >> -by % 64) & 2**64 - 1


def permute(state: bytes) -> bytes:
    return struct.pack("<25Q", *_permute_lanes(list(struct.unpack("<25Q", state))))


def _permute_lanes(lanes: list[Any]) -> list[Any]:
    """Of numbers or arrays. Derives the rotations and round constants, which the firmware has as tables."""
    register = 1
    for _ in range(24):
        parity = [reduce(xor, lanes[x::5]) for x in range(5)]
        lanes = [lane ^ parity[(i - 1) % 5] ^ _rotate(parity[(i + 1) % 5], 1) for i, lane in enumerate(lanes)]
        moved, x, y = list(lanes), 1, 0
        for step in range(24):
            lane = _rotate(lanes[x + 5 * y], (step + 1) * (step + 2) // 2)
            x, y = y, (2 * x + 3 * y) % 5
            moved[x + 5 * y] = lane
        rows = [moved[first : first + 5] for first in range(0, 25, 5)]
        lanes = [row[x] ^ (~row[(x + 1) % 5] & row[(x + 2) % 5]) for row in rows for x in range(5)]
        for bit in range(7):
            lanes[0] ^= (register & 1) << (2**bit - 1)
            register = register << 1 ^ (0x171 if register & 0x80 else 0)
    return lanes


def _digest(function: str, message: bytes, size: int) -> bytes:
    if function == "sha3-512":
        return hashlib.sha3_512(message).digest()
    return (hashlib.shake_128 if function == "shake128" else hashlib.shake_256)(message).digest(size)


def _pieces(data: bytes, sizes: Sizes) -> Sequence[bytes]:
    return data[: sizes[0]], data[sizes[0] : sizes[0] + sizes[1]], data[sizes[0] + sizes[1] :]


def _whole_words(data: bytes, filler: bytes) -> bytes:
    return data + filler * (-len(data) % 4)


def _expect(what: str, actual: bytes, expected: bytes) -> None:
    for index, (got, wanted) in enumerate(zip(actual, expected, strict=False)):
        if got != wanted:
            raise WrongOutputError(f"byte {index} of {what} is {got:#04x}, not {wanted:#04x}")


@dataclass(frozen=True)
class KeccakWorkload:
    case: Case

    def measured(self, random: Random) -> Trial:
        operation, number = str(self.case.params["operation"]), self.case.number
        if operation == "permutation":
            return self._permutation(random)
        absorbed, squeezed = (number("input_bytes"), 0, 0), (number("output_bytes"), 0, 0)
        return self._hash(operation, absorbed, squeezed, random, "mb_op_run")

    def checks(self, random: Random, exhaustive: bool) -> Iterator[Trial]:
        # Both padding bits in one byte; an input of exactly one block; pieces across words and blocks.
        yield self._hash("sha3-512", (32, 32, 7), (32, 32, 0), random)
        yield self._hash("shake256", (133, 1, 2), (5, 6, 9), random)
        yield self._hash("shake128", (3, 2, 30), (161, 2, 13), random)
        if exhaustive:
            for function, rate in RATES.items():
                for size in (0, rate - 1, rate, rate + 1):
                    output = 64 if function == "sha3-512" else size + 1
                    yield self._hash(function, _split(size, random), _split(output, random), random)

    def secrets(self, random: Random) -> dealing.Secrets:
        operation, number, shares = str(self.case.params["operation"]), self.case.number, self.case.shares
        is_hash = operation != "permutation"
        size, (given, output) = (
            (number("input_bytes"), ("mb_x", "mb_z")) if is_hash else (STATE_BYTES, ["mb_state"] * 2)
        )

        def expected(words: dealing.Values) -> Any:
            data = words.astype("<u4").view(np.uint8)
            if is_hash:
                return [
                    list(_digest(operation, row[:size].tobytes(), number("output_bytes"))) for row in data
                ]
            return np.stack(_permute_lanes(list(data.view("<u8").T)), axis=1).view(np.uint8)

        def deal(values: Sequence[dealing.Values], generator: np.random.Generator) -> dealing.Deal:
            def check(read: dealing.Reader) -> None:
                wanted = np.asarray(expected(values[0]))
                actual = dealing.unmask(dealing.WORD, read(output), shares).astype("<u4").view(np.uint8)
                dealing.expect("output byte", actual[:, : wanted.shape[1]], wanted)

            return dealing.Deal({given: dealing.mask(dealing.WORD, values[0], shares, generator)}, check)

        def words(symbol: str, size: int) -> list[dealing.Shared]:
            return [dealing.Shared.side_by_side(symbol, dealing.WORD, (size + 3) // 4, shares)]

        results = words(output, number("output_bytes") if is_hash else STATE_BYTES)
        return dealing.Secrets(words(given, size), deal, outputs=results)

    def _permutation(self, random: Random) -> Trial:
        state = random.randbytes(STATE_BYTES)

        def check(read: Reader) -> None:
            _expect("the state", unmask_bytes(read("mb_state"), self.case.shares), permute(state))

        return Trial("permutation", {"mb_state": mask_bytes(state, self.case.shares, random)}, check)

    def _hash(
        self, function: str, absorbed: Sizes, squeezed: Sizes, random: Random, operation: str = "mb_op_script"
    ) -> Trial:
        shares, message = self.case.shares, random.randbytes(sum(absorbed))
        first, public, last = _pieces(message, absorbed)
        head, public_output, tail = _pieces(_digest(function, message, sum(squeezed)), squeezed)
        masked_output = _whole_words(head, b"\0") + _whole_words(tail, b"\0")
        inputs = {
            "mb_x": mask_bytes(_whole_words(first, b"\xff") + _whole_words(last, b"\xff"), shares, random),
            "mb_public_x": public,
            "mb_z": random.randbytes(len(masked_output) * shares),
            "mb_public_z": random.randbytes(len(public_output)),
            "mb_script": pack_words([list(RATES).index(function), *absorbed, *squeezed]),
        }

        def check(read: Reader) -> None:
            _expect("the masked output", unmask_bytes(read("mb_z"), shares), masked_output)
            _expect("the public output", read("mb_public_z"), public_output)

        written = {symbol: data for symbol, data in inputs.items() if data}
        return Trial(f"{function} of {len(message)} bytes", written, check, operation)


def _split(size: int, random: Random) -> Sizes:
    first, second = sorted(random.randint(0, size) for _ in range(2))
    return first, second - first, size - second


def workload(case: Case) -> KeccakWorkload:
    return KeccakWorkload(case)
