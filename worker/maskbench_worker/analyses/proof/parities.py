"""Finds a sum of bits that tells two sets of samples apart. Samples are by word and execution."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from maskbench_worker.analyses.proof.prover import Words

#: For each word, the bits of it that are summed.
Parity = Words
_MOST_ALIGNED_WORDS = 8
#: With fewer samples than this beyond the number of bits, relations among them hold by chance.
_SPARE_SAMPLES = 48


def bits_of(samples: Words) -> NDArray[np.uint8]:
    """32 rows for each word."""
    octets = np.ascontiguousarray(samples, "<u4").view(np.uint8).reshape(*samples.shape, 4)
    return np.unpackbits(octets, axis=2, bitorder="little").transpose(0, 2, 1).reshape(-1, samples.shape[1])


def frequency(parity: Parity, samples: Words) -> float:
    """How often the sum is 1."""
    return float((np.bitwise_count(np.bitwise_xor.reduce(samples & parity[:, None])) & 1).mean())


def _of_rows(rows: int, words: int) -> Parity:
    return np.frombuffer(rows.to_bytes(4 * words, "little"), "<u4")


def _best_pair(first: Words, second: Words) -> Parity:
    """Or single bit."""
    signs = [
        np.vstack([1 - 2 * bits_of(each).astype(np.float32), np.ones(each.shape[1], np.float32)])
        for each in (first, second)
    ]
    gaps = abs(signs[0] @ signs[0].T - signs[1] @ signs[1].T)
    one, other = np.unravel_index(gaps.argmax(), gaps.shape)
    return _of_rows((1 << int(one) ^ 1 << int(other)) % (1 << 32 * len(first)), len(first))


def _aligned(first: Words, second: Words) -> Iterator[Parity]:
    """The same bit of several words, as in the shares of one value."""
    words = range(min(len(first), _MOST_ALIGNED_WORDS))
    for chosen in (list(each) for size in range(3, len(words) + 1) for each in combinations(words, size)):
        means = [bits_of(np.bitwise_xor.reduce(each[chosen])[None]).mean(axis=1) for each in (first, second)]
        parity = np.zeros(len(first), np.uint32)
        parity[chosen] = 1 << int(abs(means[0] - means[1]).argmax())
        yield parity


def _constant_sums(samples: Words, others: Words) -> Iterator[Parity]:
    """By Gaussian elimination, a sum that is constant in `samples` and is not that constant in `others`."""
    count = 32 * len(samples) + _SPARE_SAMPLES
    if samples.shape[1] < count:
        return
    bits = bits_of(np.hstack([others[:, :64], samples[:, :count]]))
    pivots: dict[int, tuple[int, int]] = {}
    for number, packed in enumerate(np.packbits(bits ^ bits[:, -1:], axis=1, bitorder="little")):
        row, rows = int.from_bytes(packed.tobytes(), "little"), 1 << number
        while row >> 64 and (pivot := pivots.get(row.bit_length())):
            row, rows = row ^ pivot[0], rows ^ pivot[1]
        if row >> 64:
            pivots[row.bit_length()] = row, rows
        elif row.bit_count() >= 8:
            yield _of_rows(rows, len(samples))
            return


def best_parity(first: Words, second: Words) -> tuple[float, Parity]:
    """With the gap between its two frequencies, which these very samples overstate."""
    candidates = [
        _best_pair(first, second),
        *_aligned(first, second),
        *_constant_sums(first, second),
        *_constant_sums(second, first),
    ]
    gaps = [abs(frequency(each, first) - frequency(each, second)) for each in candidates]
    return max(gaps), candidates[int(np.argmax(gaps))]
