"""The gadgets in which shares meet masks: the HPC2 AND and the refresh."""

from collections.abc import Iterator
from functools import reduce
from itertools import combinations
from operator import xor

from maskbench_worker.circuits.gadget import Gadget
from maskbench_worker.circuits.pipeline import Block, Masked


def hpc2_bit(block: Block) -> None:
    """LZP24 Algorithm 1. It needs x a clock after y, so x has a register of its own."""
    x_in, y = block.input("x").shares, block.input("y").shares
    indices = range(block.shares)
    r, r_held = {}, {}
    for i, j in combinations(indices, 2):
        r[i, j] = r[j, i] = block.random(1)
        r_held[i, j] = r_held[j, i] = block.register(f"r_{i}_{j}", r[i, j])
    z = []
    for i in indices:
        x = block.register(f"x_{i}", x_in[i])
        not_x = block.wire(~x)
        terms = [block.register(f"xy_{i}", x & block.register(f"y_{i}", y[i]))]
        for j in (j for j in indices if j != i):
            v = block.register(f"v_{i}_{j}", y[j] ^ r[i, j])
            u = block.register(f"u_{i}_{j}", not_x & r_held[i, j])
            terms.append(u ^ block.register(f"xv_{i}_{j}", x & v))
        z.append(reduce(xor, terms))
    block.output(Masked(tuple(z), 2))


def hpc2_and(block: Block, _gadget: Gadget) -> None:
    x, y = block.input("x"), block.input("y")
    gate = block.library.block(hpc2_bit, block.shares, 1)
    bits = [block.call(gate, x.bit(index), y.bit(index), role="bit") for index in range(block.width)]
    block.output(block.concatenated(bits))


def _tied_pairs(first: int, count: int) -> Iterator[tuple[int, int, int]]:
    """The layer and the two shares of each mask of BC22 Algorithm 18. Layers count from the last."""
    if count > 1:
        low = count // 2
        yield from ((0, first + index, first + low + index) for index in range(low))
        for half in (first, low), (first + low, count - low):
            yield from ((layer + 1, i, j) for layer, i, j in _tied_pairs(*half))


def ios_refresh(block: Block, _gadget: Gadget) -> None:
    shares = list(block.input("x").shares)
    pairs = list(_tied_pairs(0, block.shares))
    layers = 1 + max(layer for layer, _, _ in pairs)
    for layer in reversed(range(layers)):
        for _, i, j in (pair for pair in pairs if pair[0] == layer):
            mask = block.random(block.width)
            shares[i], shares[j] = shares[i] ^ mask, shares[j] ^ mask
        shares = [block.register(f"refresh_{layer}_{i}", share) for i, share in enumerate(shares)]
    block.output(Masked(tuple(shares), layers))
