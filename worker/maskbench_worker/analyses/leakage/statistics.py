"""Welch's t-test from streamed sums (Schneider and Moradi, "Leakage Assessment Methodology", 2015)."""

from collections.abc import Sequence
from math import comb
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

#: The chance that any of the tests of a quiet trace passes the threshold.
FALSE_ALARMS = 1e-5
LEAST_THRESHOLD = 4.5
#: Stands for an infinite t: two classes that differ, and neither of which varies.
LARGEST_T = 1e6
#: A variance below this is rounding error.
_NO_VARIANCE = 1e-9


def threshold(tests: int, traces: int) -> float:
    """Bonferroni's bound, widened to Student's distribution at the fewest degrees that Welch's can have."""
    z, degrees = -NormalDist().inv_cdf(FALSE_ALARMS / (2 * max(tests, 1))), traces // 2 - 1
    widened = z + (z**3 + z) / (4 * degrees) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * degrees**2)
    return round(max(widened, LEAST_THRESHOLD), 2)


def welch(means: Floats, variances: Floats, sizes: Sequence[int]) -> Floats:
    """The first axis has the two classes. The variances divide by n."""
    difference = means[0] - means[1]
    spread = np.maximum(variances[0], 0) / (sizes[0] - 1) + np.maximum(variances[1], 0) / (sizes[1] - 1)
    is_constant = (variances[0] < _NO_VARIANCE) & (variances[1] < _NO_VARIANCE)
    if_constant = np.sign(difference) * (np.abs(difference) > 1e-6) * LARGEST_T
    t = np.where(is_constant, if_constant, difference / np.sqrt(np.where(is_constant, 1, spread)))
    return np.asarray(np.clip(t, -LARGEST_T, LARGEST_T))


def t_values(raw: Floats, sizes: Sequence[int]) -> list[Floats]:
    """At orders 1 and up, from `raw[k - 1][class]`, the means of the k-th powers up to twice the order."""
    mean = raw[0]
    variance = raw[1] - mean * mean
    by_order = [welch(mean, variance, sizes)]
    if len(raw) == 2:
        return by_order
    shifts = [np.ones_like(mean)]
    while len(shifts) <= len(raw):
        shifts.append(-mean * shifts[-1])

    def central(power: int) -> Floats:
        terms = (comb(power, k) * raw[k - 1] * shifts[power - k] for k in range(1, power + 1))
        return np.where(variance < _NO_VARIANCE, 0, sum(terms, shifts[power]))

    by_order.append(welch(variance, central(4) - variance * variance, sizes))
    if len(raw) == 6:
        third, scale = central(3), np.where(variance < _NO_VARIANCE, 1, variance * variance * variance)
        by_order.append(welch(third / np.sqrt(scale), (central(6) - third * third) / scale, sizes))
    return by_order


def is_confirmed(first: NDArray[np.floating], fresh: NDArray[np.floating], traces: int) -> NDArray[np.bool_]:
    """Whether each hit returns on fresh traces with the same sign, allowing for the number of hits."""
    return np.asarray(fresh * np.sign(first) > threshold(len(first), traces))
