"""Whether two sets of cycle samples from a board differ by more than their noise."""

from collections import Counter
from collections.abc import Sequence
from math import erfc, sqrt

#: With fewer on a side, even two sets that do not overlap can miss the significance.
MIN_SAMPLES = 8
SIGNIFICANCE = 0.01


def p_value(first: Sequence[int], second: Sequence[int]) -> float:
    """The two-sided Mann-Whitney U test, by the normal approximation, corrected for ties and continuity."""
    counts = Counter([*first, *second])
    ranks, below = {}, 0
    for value, count in sorted(counts.items()):
        ranks[value] = below + (count + 1) / 2
        below += count
    pairs, total = len(first) * len(second), len(first) + len(second)
    u = sum(ranks[value] for value in first) - len(first) * (len(first) + 1) / 2
    ties = sum(count**3 - count for count in counts.values())
    variance = pairs / 12 * (total + 1 - ties / (total * (total - 1)))
    if variance <= 0:
        return 1.0
    return erfc(max(abs(u - pairs / 2) - 0.5, 0) / sqrt(2 * variance))
