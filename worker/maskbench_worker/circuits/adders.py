"""Adders of Boolean sharings. Every AND has the full width, as in LZP24, though some bits are idle."""

from amaranth import Cat, Const

from maskbench_core.catalogue.formulas import ceil_log2
from maskbench_worker.circuits.gadget import Gadget
from maskbench_worker.circuits.pipeline import Block, Masked


def ripple_carry(block: Block, gadget: Gadget) -> None:
    """LZP24 Algorithm 3. Each bit waits for its carry, and then for the last."""
    x, y = block.input("x"), block.input("y")
    carry = Masked((Const(0, 1),) * block.shares, 0)
    bits = []
    for index in range(block.width):
        x_bit, y_bit, _ = block.aligned(x.bit(index), y.bit(index), carry)
        half_sum = block.xor(x_bit, y_bit)
        bits.append(block.xor(half_sum, carry))
        if index < block.width - 1:
            carry = block.xor(x_bit, gadget.call(block, "and", half_sum, block.xor(x_bit, carry)))
    block.output(block.concatenated(bits))


def kogge_stone(block: Block, gadget: Gadget) -> None:
    """LZP24 Algorithm 4."""
    x, y = block.input("x"), block.input("y")
    if block.width == 1:
        block.output(block.xor(x, y))
        return
    generate, half_sum = block.aligned(gadget.call(block, "and", x, y), block.xor(x, y))
    propagate, levels = half_sum, ceil_log2(block.width - 1)
    for level in range(levels):
        generate = block.xor(generate, gadget.call(block, "and", propagate, generate.shifted(1 << level)))
        if level < levels - 1:
            propagate = gadget.call(block, "and", propagate, propagate.shifted(1 << level))
    block.output(block.xor(half_sum, generate.shifted(1)))


def compressed(block: Block, gadget: Gadget, *addends: Masked) -> tuple[Masked, Masked]:
    """LZP24 Algorithm 5: two sharings with the sum of three."""
    x, y, carry_in = block.aligned(*addends)
    half_sum = block.xor(x, y)
    carry = block.xor(x, gadget.call(block, "and", half_sum, block.xor(x, carry_in)))
    return block.xor(carry_in, half_sum), carry.shifted(1)


def public(value: int, width: int, shares: int) -> Masked:
    return Masked((Const(value, width),), 0).padded(0, shares)


def correction(block: Block, offset_sum: Masked, modulus: int) -> Masked:
    """From x + y + 2^k - q on k + 1 bits: q where its top bit is clear, else 0 (BC22 Algorithm 1)."""
    width = offset_sum.width - 1
    first, *others = offset_sum.bit(width).shares
    is_below = Masked((block.wire(~first), *others), offset_sum.clock)
    return is_below.map(lambda bit: Cat(bit if modulus >> at & 1 else Const(0, 1) for at in range(width)))


def reduced(block: Block, gadget: Gadget, offset_sum: Masked) -> Masked:
    """x + y modulo q, from x + y + 2^k - q."""
    return gadget.call(block, "add", correction(block, offset_sum, gadget.modulus), offset_sum)


def minus_modulus(gadget: Gadget, width: int, shares: int) -> Masked:
    return public((1 << width) - gadget.modulus, width + 1, shares)


def three_adders_modp(block: Block, gadget: Gadget) -> None:
    """BC22 Algorithm 7."""
    x, y = block.input("x").resized(block.width + 1), block.input("y")
    total = gadget.call(block, "add", x, y)
    offset_sum = gadget.call(block, "add", total, minus_modulus(gadget, block.width, block.shares))
    block.output(reduced(block, gadget, offset_sum))


def carry_save_modp(block: Block, gadget: Gadget) -> None:
    """LZP24 Algorithm 8."""
    x, y = (block.input(name).resized(block.width + 1) for name in "xy")
    pair = compressed(block, gadget, minus_modulus(gadget, block.width, block.shares), x, y)
    block.output(reduced(block, gadget, gadget.call(block, "add", *pair)))
