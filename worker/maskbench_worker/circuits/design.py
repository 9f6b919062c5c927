"""From a resolved variant to its circuit."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from maskbench_core.catalogue.bindings import Node
from maskbench_core.catalogue.circuits import check_size
from maskbench_core.catalogue.formulas import ceil_log2
from maskbench_core.workloads.sharings import WORD_BITS
from maskbench_worker.circuits import adders, conversions, gates
from maskbench_worker.circuits.elaboration import elaborate
from maskbench_worker.circuits.gadget import Gadget
from maskbench_worker.circuits.netlist import Gates, Netlist, flatten
from maskbench_worker.circuits.pipeline import Block, Library

#: By family and circuit, as `maskbench_core.hardware.CIRCUITS` lists them.
GENERATORS: dict[tuple[str, str], Callable[[Block, Gadget], None]] = {
    ("and", "hpc2"): gates.hpc2_and,
    ("refresh", "ios"): gates.ios_refresh,
    ("add", "ripple-carry"): adders.ripple_carry,
    ("add", "kogge-stone"): adders.kogge_stone,
    ("add-modp", "three-adders"): adders.three_adders_modp,
    ("add-modp", "carry-save"): adders.carry_save_modp,
    ("a2b", "tree"): conversions.a2b_tree,
    ("a2b", "carry-save"): conversions.a2b_carry_save,
    ("a2b-modp", "tree"): conversions.a2b_modp_tree,
    ("a2b-modp", "carry-save"): conversions.a2b_modp_carry_save,
    ("b2a", "by-addition"): conversions.b2a_by_addition,
    ("b2a-modp", "by-addition"): conversions.b2a_by_addition,
}


@dataclass(frozen=True)
class Design:
    #: Of the top module.
    name: str
    #: Of the families modulo q; else 0.
    modulus: int
    rtlil: str
    modules: dict[str, Gates]

    @cached_property
    def netlist(self) -> Netlist:
        return flatten(self.modules, self.name)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.rtlil.encode()).hexdigest()


def _gadget(node: Node, modulus: int, input_bits: int) -> Gadget:
    assert node.variant.hardware
    callees = sorted((family, _gadget(callee, modulus, 0)) for family, callee in node.callees.items())
    return Gadget(
        GENERATORS[node.family.name, node.variant.hardware.circuit], tuple(callees), modulus, input_bits
    )


def build(node: Node) -> Design:
    """Of a node that was resolved in the hardware catalogue, and is supported."""
    check_size(node.shares, node.params)
    modulus, input_bits = (int(node.params.get(name, 0)) for name in ("modulus", "input_bits"))
    width = ceil_log2(modulus) or int(node.params.get("bits", WORD_BITS))
    size = [f"d{node.shares}", f"q{modulus}" if modulus else f"k{width}"]
    size += [f"from{input_bits}"] if input_bits not in (0, width) else []
    name = re.sub(r"\W", "_", "_".join([node.family.name, node.variant.name, *size]))
    library, gadget = Library(name), _gadget(node, modulus, input_bits)
    library.block(gadget.generate, node.shares, width, gadget)
    blocks = list(library.blocks.values())
    texts, modules = zip(*(elaborate(block, is_top=block.name == name) for block in blocks), strict=True)
    return Design(
        name, modulus, "".join(texts), dict(zip((each.name for each in blocks), modules, strict=True))
    )
