"""The expressions in manifests: randomness counts, limits and the parameters of callees."""

from collections.abc import Callable, Mapping
from typing import Any

from maskbench_core.catalogue import bounded_formulas


def ceil_log2(value: int) -> int:
    return max(value - 1, 0).bit_length()


def ceil_div(numerator: int, denominator: int) -> int:
    return -(-numerator // denominator)


def pairs(shares: int) -> int:
    return shares * (shares - 1) // 2


def _summed_over_tree(cost: Callable[[int], int], shares: int) -> int:
    if shares == 1:
        return 0
    low = shares // 2
    return _summed_over_tree(cost, low) + _summed_over_tree(cost, shares - low) + cost(shares)


def tree_pairs(shares: int) -> int:
    """Pairs of shares, summed over the nodes of the tree that halves them."""
    return _summed_over_tree(pairs, shares)


def tree_halves(shares: int) -> int:
    return _summed_over_tree(lambda node: node // 2, shares)


def tree_nodes(shares: int, size: int) -> int:
    """How many nodes of that tree have `size` shares, for a size from 2 up."""
    return _summed_over_tree(lambda node: node == size, shares)


def radices(modulus: int, largest: int) -> int:
    """Into how many factors the modulus splits, taking the largest allowed each time; 0 if it does not."""
    count = 0
    while modulus > 1:
        radix = max(factor for factor in range(1, largest + 1) if modulus % factor == 0)
        if radix == 1:
            return 0
        modulus, count = modulus // radix, count + 1
    return count


FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        ceil_log2,
        ceil_div,
        pairs,
        tree_pairs,
        tree_halves,
        tree_nodes,
        radices,
        min,
        max,
        sum,
        range,
    )
}


def variables(shares: int, params: Mapping[str, int | str]) -> dict[str, int | str]:
    """The parameters, and the shorthands of the papers."""
    scope: dict[str, int | str] = {"d": shares, "P": pairs(shares), "T": tree_pairs(shares)}
    scope["I"] = tree_halves(shares)
    if isinstance(bits := params.get("bits"), int):
        scope |= {"k": bits, "W": ceil_log2(bits - 1)}
    elif isinstance(modulus := params.get("modulus"), int):
        scope |= {"k": ceil_log2(modulus), "W": ceil_log2(ceil_log2(modulus) - 1)}
    if isinstance(batch := params.get("batch"), int):
        scope["blocks"] = ceil_div(batch, 32)
    return scope | dict(params)


def evaluate(expression: str, scope: Mapping[str, int | str]) -> Any:
    return bounded_formulas.evaluate(expression, FUNCTIONS, scope)
