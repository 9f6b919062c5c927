"""The t-values of short traces, from sums that one pass over them gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from maskbench_worker.analyses.leakage import statistics
from maskbench_worker.analyses.leakage.statistics import Floats


@dataclass(frozen=True)
class TValues:
    #: By order, then sample.
    univariate: Floats
    #: By the two samples, of their centred product.
    bivariate: Floats


def t_values(classes: Sequence[Iterable[Floats]], sizes: Sequence[int], test_order: int) -> TValues:
    """Each class gives its traces as rows, some at a time."""
    centre: Floats | None = None
    raw, products = [], []
    for batches, size in zip(classes, sizes, strict=True):
        powers, mixed = np.zeros((2 * test_order, 1)), np.zeros((3, 1, 1))
        for traces in batches:
            # Sums around a value near the mean lose no precision in the higher moments.
            centre = traces.mean(axis=0).round() if centre is None else centre
            x = traces - centre
            squares = x * x
            powers = powers + np.cumprod(np.broadcast_to(x, (len(powers), *x.shape)), axis=0).sum(axis=1)
            mixed = mixed + np.stack([x.T @ x, squares.T @ x, squares.T @ squares])
        raw.append(powers / size)
        products.append(_centred_product(raw[-1][0], *mixed / size))
    means, variances = np.moveaxis(np.array(products), 1, 0)
    by_order = statistics.t_values(np.stack(raw, axis=1), sizes)
    return TValues(np.array(by_order), statistics.welch(means, variances, sizes))


def _centred_product(mean: Floats, xy: Floats, xxy: Floats, xxyy: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of (x - a)(y - b) for every two samples, whose means are a and b."""
    a, b, xx = mean[:, None], mean[None, :], np.diag(xy)
    covariance = xy - a * b
    square = xxyy - 2 * b * xxy - 2 * a * xxy.T + b * b * xx[:, None] + a * a * xx[None, :]
    return covariance, square + 4 * a * b * xy - 3 * (a * b) ** 2 - covariance**2
