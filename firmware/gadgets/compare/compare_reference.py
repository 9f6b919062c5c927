"""Re-encryptions at and just past the ends of the intervals that compress to a ciphertext."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

import numpy as np

from maskbench_core.catalogue.formulas import ceil_div
from maskbench_core.workloads import dealing
from maskbench_core.workloads.sharings import (
    WORD_BITS,
    Arithmetic,
    Boolean,
    Shares,
    pack_masked,
    unpack_masked,
)
from maskbench_core.workloads.workload import Case, Reader, Trial, WrongOutputError

DEGREE = 256
#: The index in an interval of each end, and the step that leaves it there.
ENDS = {"lower": (0, -1), "upper": (-1, 1)}


@dataclass(frozen=True)
class Part:
    name: str
    #: Its coefficients among the ciphertext's.
    positions: range
    modulus: int
    bits: int
    rounds: bool

    def compress(self, value: int) -> int:
        offset = self.modulus if self.rounds else 0
        return ((value % self.modulus << self.bits + 1) + offset) // (2 * self.modulus) % (1 << self.bits)

    def nearest_to_ties(self) -> list[int]:
        """The two values whose scaled fraction is just below and just above one half."""
        inverse = pow(1 << self.bits, -1, self.modulus)
        return [(self.modulus // 2 + above) * inverse % self.modulus for above in (0, 1)]

    def mask(self, value: int, shares: int, random: Random) -> Shares:
        sharing = Arithmetic(self.modulus).mask(value, shares, random)
        if self.rounds:
            return sharing
        return [(share + random.getrandbits(WORD_BITS) * self.modulus) % 2**WORD_BITS for share in sharing]

    def typical_intervals(self, random: Random) -> list[range]:
        """Random, but with each width in its exact proportion, since a variant's work may depend on it."""
        count, narrow = len(self.positions), self.modulus >> self.bits
        wide_count = (count * self.modulus >> self.bits) - count * narrow
        chosen = random.choices([each for each in _intervals(self) if len(each) > narrow], k=wide_count)
        chosen += random.choices(
            [each for each in _intervals(self) if len(each) == narrow], k=count - wide_count
        )
        return random.sample(chosen, count)


@cache
def _intervals(part: Part) -> list[range]:
    """The values that compress alike. The last may wrap around the modulus."""
    starts = [value for value in range(part.modulus) if part.compress(value) != part.compress(value - 1)]
    return list(map(range, starts, [*starts[1:], starts[0] + part.modulus]))


class CompareWorkload:
    def __init__(self, case: Case) -> None:
        self.shares = case.shares
        rounds, u_end = case.params["design"] == "kyber", case.number("rank") * DEGREE
        self.parts = (
            Part("u", range(u_end), case.number("modulus"), case.number("u_bits"), rounds),
            Part("v", range(u_end, u_end + DEGREE), case.number("v_modulus"), case.number("v_bits"), rounds),
        )
        self.owners = [part for part in self.parts for _ in part.positions]

    def measured(self, random: Random) -> Trial:
        intervals = self._typical_intervals(random)
        masked = self._mask([random.choice(each) for each in intervals], random)
        return self._trial("a matching re-encryption", self._ciphertext(intervals), masked, equal=True)

    def checks(self, random: Random, exhaustive: bool) -> Iterator[Trial]:
        intervals = self._typical_intervals(random)
        for part in self.parts:  # these two intervals are next to the wrap-around
            for end in (0, -1):
                intervals[part.positions[end]] = _intervals(part)[end]
        for side in ENDS:
            yield from self._at_and_past_the_end(intervals, side, random)
        if self.parts[0].rounds:
            yield self._nearest_to_ties(random)
        if exhaustive:
            yield from self._every_value(random)
            yield from self._every_bit(random)

    def secrets(self, random: Random) -> dealing.Secrets:
        """No trace matches the ciphertext. The drawn secret does, but for one bit of the last coefficient."""
        intervals = self._typical_intervals(random)
        ciphertext = self._ciphertext(intervals)
        ciphertext[-1] ^= 1
        near_miss = [
            [random.choice(intervals[at]) % part.modulus for at in part.positions] for part in self.parts
        ]

        def deal(values: Sequence[dealing.Values], generator: np.random.Generator) -> dealing.Deal:
            parts = zip(self.parts, values, strict=True)
            masked = [
                dealing.mask(Arithmetic(part.modulus), each, self.shares, generator) for part, each in parts
            ]
            return dealing.Deal({"mb_x": np.concatenate(masked, axis=1)}, check)

        def check(read: dealing.Reader) -> None:
            dealing.expect("verdict", dealing.unmask(dealing.WORD, read("mb_z"), self.shares), 0)

        public = {"mb_ciphertext": struct.pack(f"<{len(ciphertext)}H", *ciphertext)}
        placed = dealing.Shared.side_by_side
        inputs = [
            placed("mb_x", Arithmetic(part.modulus), len(part.positions), self.shares, part.positions.start)
            for part in self.parts
        ]
        verdict = placed("mb_z", Boolean(bits=1), 1, self.shares)
        return dealing.Secrets(inputs, deal, public, drawn=near_miss, outputs=[verdict])

    def _at_and_past_the_end(self, intervals: Sequence[range], side: str, random: Random) -> Iterator[Trial]:
        end, step = ENDS[side]
        ciphertext = self._ciphertext(intervals)
        masked = self._mask([interval[end] for interval in intervals], random)
        yield self._trial(f"every coefficient at the {side} end", ciphertext, masked, equal=True)
        for part in self.parts:
            for index in (0, len(part.positions) - 1, random.randrange(len(part.positions))):
                position, changed = part.positions[index], list(masked)
                changed[position] = part.mask(intervals[position][end] + step, self.shares, random)
                label = f"coefficient {index} of {part.name} one step past the {side} end"
                yield self._trial(label, ciphertext, changed, equal=False)

    def _nearest_to_ties(self, random: Random) -> Trial:
        """With equal masks, the errors of scaling each share add up instead of cancelling."""
        nearest = {part: part.nearest_to_ties() for part in self.parts}
        values = [random.choice(nearest[part]) for part in self.owners]
        masked = [
            Arithmetic(part.modulus).complete(value, [random.randrange(part.modulus)] * (self.shares - 1))
            for part, value in zip(self.owners, values, strict=True)
        ]
        return self._trial("the values nearest to a tie", self._compress(values), masked, equal=True)

    def _every_value(self, random: Random) -> Iterator[Trial]:
        calls = max(ceil_div(part.modulus, len(part.positions)) for part in self.parts)
        for call in range(calls):
            values = [call * len(part.positions) + at for part in self.parts for at in part.positions]
            yield self._trial("all values", self._compress(values), self._mask(values, random), equal=True)

    def _every_bit(self, random: Random) -> Iterator[Trial]:
        intervals = self._typical_intervals(random)
        masked = self._mask([random.choice(each) for each in intervals], random)
        for part in self.parts:
            for bit in range(part.bits):
                ciphertext = self._ciphertext(intervals)
                ciphertext[random.choice(part.positions)] ^= 1 << bit
                yield self._trial(
                    f"bit {bit} of a coefficient of {part.name} flipped", ciphertext, masked, False
                )

    def _typical_intervals(self, random: Random) -> list[range]:
        return [interval for part in self.parts for interval in part.typical_intervals(random)]

    def _ciphertext(self, intervals: Sequence[range]) -> list[int]:
        return self._compress([interval[0] for interval in intervals])

    def _compress(self, values: Sequence[int]) -> list[int]:
        return [part.compress(value) for part, value in zip(self.owners, values, strict=True)]

    def _mask(self, values: Sequence[int], random: Random) -> list[Shares]:
        return [
            part.mask(value, self.shares, random) for part, value in zip(self.owners, values, strict=True)
        ]

    def _trial(self, label: str, ciphertext: Sequence[int], masked: Sequence[Shares], equal: bool) -> Trial:
        inputs = {
            "mb_x": pack_masked(masked),
            "mb_ciphertext": struct.pack(f"<{len(ciphertext)}H", *ciphertext),
        }

        def check(read: Reader) -> None:
            [verdict] = unpack_masked(read("mb_z"), self.shares)
            if max(verdict) > 1:
                raise WrongOutputError(f"the verdict has the share {max(verdict):#x}, which is not one bit")
            if Boolean(bits=1).unmask(verdict) != equal:
                raise WrongOutputError("was rejected" if equal else "was accepted")
            for symbol, written in inputs.items():
                if read(symbol) != written:
                    raise WrongOutputError(f"the input {symbol} was changed")

        # Not a valid verdict, so that what an earlier call left there cannot pass.
        return Trial(label, inputs | {"mb_z": b"\xff" * 4 * self.shares}, check)


def workload(case: Case) -> CompareWorkload:
    return CompareWorkload(case)
