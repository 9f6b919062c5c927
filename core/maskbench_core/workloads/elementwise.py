"""The workload of a family that maps each of `batch` masked inputs to one masked output."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice, product
from math import prod
from random import Random

from maskbench_core.workloads.sharings import WORD_BITS, Shares, Sharing, pack_masked, unpack_masked
from maskbench_core.workloads.workload import Case, Reader, Trial, WrongOutputError

#: One sharing for each input.
Row = Sequence[Shares]
#: An exhaustive check covers every sharing if there are no more than this many, or else every value.
EXHAUSTIVE_LIMIT = 4096


@dataclass(frozen=True)
class Elementwise:
    case: Case
    #: By symbol, in the order of the arguments of `expected`.
    inputs: dict[str, Sharing]
    output: Sharing
    expected: Callable[..., int]
    output_symbol: str = "mb_z"
    #: Inputs at which this family is likely to go wrong, besides the edges of their range.
    special_values: Sequence[tuple[int, ...]] = ()

    def measured(self, random: Random) -> Trial:
        return self._trial("random inputs", [self._random_row(random) for _ in range(self._batch)], random)

    def checks(self, random: Random, exhaustive: bool) -> Iterator[Trial]:
        yield from self._trials("edge inputs", self._edge_rows(random), random)
        if exhaustive:
            yield from self._trials("all inputs", self._all_rows(random), random)

    @property
    def _batch(self) -> int:
        return self.case.number("batch")

    def _masked_row(self, values: Sequence[int], random: Random) -> Row:
        sharings = zip(self.inputs.values(), values, strict=True)
        return [sharing.mask(value, self.case.shares, random) for sharing, value in sharings]

    def _random_row(self, random: Random) -> Row:
        return self._masked_row([random.randrange(each.modulus) for each in self.inputs.values()], random)

    def _edge_rows(self, random: Random) -> list[Row]:
        rows: list[Row] = []
        sharings = self.inputs.values()
        for values in [*product(*(each.edge_values() for each in sharings)), *self.special_values]:
            edges = [
                each.edge_sharings(value, self.case.shares)
                for each, value in zip(sharings, values, strict=True)
            ]
            rows += [*zip(*edges, strict=True), self._masked_row(values, random)]
        largest = [[each.share_bound - 1] * self.case.shares for each in sharings]
        if all(each.unmask(shares) < each.modulus for each, shares in zip(sharings, largest, strict=True)):
            rows.append(largest)
        high_bits = [1 << WORD_BITS if each.ignores_high_bits else each.share_bound for each in sharings]
        return rows + [
            [
                [share + random.randrange(0, bound, each.share_bound) for share in shares]
                for each, bound, shares in zip(sharings, high_bits, self._random_row(random), strict=True)
            ]
            for _ in range(4)
        ]

    def _all_rows(self, random: Random) -> list[Row]:
        sharings, masks = self.inputs.values(), self.case.shares - 1
        if prod(each.modulus * each.share_bound**masks for each in sharings) <= EXHAUSTIVE_LIMIT:
            every_sharing = (
                [
                    each.complete(value, chosen)
                    for value in range(each.modulus)
                    for chosen in product(range(each.share_bound), repeat=masks)
                ]
                for each in sharings
            )
            return list(product(*every_sharing))
        if prod(each.modulus for each in sharings) <= EXHAUSTIVE_LIMIT:
            return [
                self._masked_row(row, random) for row in product(*(range(each.modulus) for each in sharings))
            ]
        return []

    def _trials(self, label: str, rows: list[Row], random: Random) -> Iterator[Trial]:
        for first in range(0, len(rows), self._batch):
            yield self._trial(
                label, list(islice(cycle(rows[first : first + self._batch]), self._batch)), random
            )

    def _trial(self, label: str, rows: list[Row], random: Random) -> Trial:
        inputs = {symbol: pack_masked(row[index] for row in rows) for index, symbol in enumerate(self.inputs)}

        def check(read: Reader) -> None:
            outputs = unpack_masked(read(self.output_symbol), self.case.shares)
            for index, (row, shares) in enumerate(zip(rows, outputs, strict=True)):
                self._check_value(index, row, shares)
            for symbol, written in inputs.items():
                if symbol != self.output_symbol and read(symbol) != written:
                    raise WrongOutputError(f"the input {symbol} was changed")

        # Noise in the output, so that what an earlier call left there cannot pass.
        noise = random.randbytes(4 * self.case.shares * self._batch)
        return Trial(label, {self.output_symbol: noise} | inputs, check)

    def _check_value(self, index: int, row: Row, shares: Shares) -> None:
        values = [each.unmask(given) for each, given in zip(self.inputs.values(), row, strict=True)]
        expected, actual = self.expected(*values), self.output.unmask(shares)
        if actual != expected:
            given = ", ".join(f"{value:#x}" for value in values)
            raise WrongOutputError(f"value {index} unmasks to {actual:#x}, not {expected:#x} (input {given})")
        if max(shares) >= self.output.share_bound:
            raise WrongOutputError(
                f"value {index} has the share {max(shares):#x}, not below {self.output.share_bound:#x}"
            )
