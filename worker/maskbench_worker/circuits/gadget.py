"""A resolved variant as the generators see it."""

from collections.abc import Callable
from dataclasses import dataclass

from maskbench_worker.circuits.pipeline import Block, Masked


@dataclass(frozen=True)
class Gadget:
    generate: Callable[[Block, "Gadget"], None]
    #: By family.
    callees: tuple[tuple[str, "Gadget"], ...]
    #: Of the families modulo q; else 0.
    modulus: int
    #: Of a B2A's Boolean shares; else 0.
    input_bits: int

    def call(self, block: Block, family: str, *operands: Masked) -> Masked:
        """An instance of what serves `family`, with the shares and width of the first operand."""
        return dict(self.callees)[family].instantiate(block, *operands, role=family.replace("-", "_"))

    def instantiate(self, block: Block, *operands: Masked, role: str) -> Masked:
        shares, width = len(operands[0].shares), operands[0].width
        callee = block.library.block(self.generate, shares, width, self)
        return block.call(callee, *(each.resized(width) for each in block.aligned(*operands)), role=role)
