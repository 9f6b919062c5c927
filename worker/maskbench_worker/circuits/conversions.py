"""Conversions between arithmetic and Boolean sharings."""

from functools import reduce
from operator import xor

from amaranth import Const, Mux, Value

from maskbench_worker.circuits.adders import compressed, correction, minus_modulus, reduced
from maskbench_worker.circuits.gadget import Gadget
from maskbench_worker.circuits.pipeline import RANDOM_MOD_Q, Block, Masked


def _converted_halves(block: Block, gadget: Gadget, x: Masked) -> list[Masked]:
    """A single arithmetic share is its own Boolean sharing."""
    halves = x.part(0, block.shares // 2), x.part(block.shares // 2, block.shares)
    return [gadget.instantiate(block, half, role="half") if len(half.shares) > 1 else half for half in halves]


def _side_by_side(low: Masked, high: Masked) -> tuple[Masked, Masked]:
    total = len(low.shares) + len(high.shares)
    return low.padded(0, total), high.padded(len(low.shares), total)


def _plus_constant(block: Block, share: Masked, constant: int) -> Masked:
    """Of one arithmetic share, in the clear and modulo 2^(k+1)."""
    width = block.width + 1
    total = share.shares[0] + Const(constant % (1 << width), width)
    return Masked((block.wire(total[:width]),), share.clock)


def a2b_tree(block: Block, gadget: Gadget) -> None:
    """LZP24 Algorithm 2."""
    halves = _converted_halves(block, gadget, block.input("x"))
    block.output(gadget.call(block, "add", *_side_by_side(*halves)))


def a2b_carry_save(block: Block, gadget: Gadget) -> None:
    """LZP24 Algorithms 6 and 7."""
    x = block.input("x")
    pair = _side_by_side(x.part(0, 1), x.part(1, 2))
    for count in range(3, block.shares + 1):
        so_far = (each.padded(0, count) for each in pair)
        pair = compressed(block, gadget, *so_far, x.part(count - 1, count).padded(count - 1, count))
    block.output(gadget.call(block, "add", *pair))


def a2b_modp_tree(block: Block, gadget: Gadget) -> None:
    """BC22 Algorithm 10, which subtracts q from the lower half while that has few shares."""
    low, high = _converted_halves(block, gadget, block.input("x"))
    if len(low.shares) == 1:
        low = _plus_constant(block, low, (1 << block.width) - gadget.modulus)
    else:
        offset = minus_modulus(gadget, block.width, len(low.shares))
        low = gadget.call(block, "add", offset, low)
    block.output(reduced(block, gadget, gadget.call(block, "add", *_side_by_side(low, high))))


def a2b_modp_carry_save(block: Block, gadget: Gadget) -> None:
    """LZP24 Algorithm 9."""
    x, modulus = block.input("x"), gadget.modulus
    if block.shares > 3:
        block.output(gadget.call(block, "add-modp", *_side_by_side(*_converted_halves(block, gadget, x))))
        return
    first = _plus_constant(block, x.part(0, 1), (1 << block.width) - modulus)
    offset_sum = gadget.call(block, "add", *_side_by_side(first, x.part(1, 2)))
    if block.shares == 3:
        added_back = correction(block, offset_sum, modulus).resized(block.width + 1)
        third = _plus_constant(block, x.part(2, 3), -modulus).padded(2, 3)
        pair = compressed(block, gadget, added_back.padded(0, 3), offset_sum.padded(0, 3), third)
        offset_sum = gadget.call(block, "add", *pair)
    block.output(reduced(block, gadget, offset_sum))


def _negated(share: Value, modulus: int) -> Value:
    return (Mux(share.any(), modulus - share, 0) if modulus else -share)[: len(share)]


def b2a_by_addition(block: Block, gadget: Gadget) -> None:
    """BC22 Algorithm 11: all shares but the last are masks, and the last is x less their sum."""
    width, count, modulus = block.width, block.shares - 1, gadget.modulus
    x = block.input("x", gadget.input_bits)
    # No fixed number of bits is uniform modulo q, so these masks come through a port of their own.
    drawn = block.port(RANDOM_MOD_Q, count * width) if modulus else block.random(count * width)
    masks = Masked(tuple(drawn[index * width :][:width] for index in range(count)), 0)
    negated = masks.map(lambda share: block.wire(_negated(share, modulus))).padded(0, block.shares)
    ring = "-modp" if modulus else ""
    minus_sum, x = block.aligned(gadget.call(block, f"a2b{ring}", negated), x)
    last = gadget.call(block, "refresh", gadget.call(block, f"add{ring}", minus_sum, x))
    block.output(Masked((*block.delayed(masks, last.clock).shares, reduce(xor, last.shares)), last.clock))
