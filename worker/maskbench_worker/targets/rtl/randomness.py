"""Counts a netlist's random inputs, each of which must be one mask."""

import numpy as np

from maskbench_worker.circuits.netlist import Kind, Netlist, Nets
from maskbench_worker.circuits.pipeline import RANDOM, RANDOM_MOD_Q
from maskbench_worker.failure import RunFailedError

#: A mask goes onto two shares.
_XORS_PER_MASK = 2


def random_bits(netlist: Netlist) -> int:
    """Raises RunFailedError for a bit that nothing reads, and for one that serves as two masks."""
    ports = {name: netlist.inputs[name] for name in (RANDOM, RANDOM_MOD_Q) if name in netlist.inputs}
    names = {net: f"{port}[{bit}]" for port, nets in ports.items() for bit, net in enumerate(nets.tolist())}

    def refuse(nets: Nets, fault: str) -> None:
        if len(nets):
            more = f", as are {len(nets) - 1:,} more" if len(nets) > 1 else ""
            raise RunFailedError("build_failed", f"the random bit {names[nets[0]]} is {fault}{more}")

    def readers(gates: Nets) -> Nets:
        return np.bincount(
            np.concatenate([netlist.first[gates], netlist.second[gates]]), minlength=len(netlist)
        )

    bits = np.array(list(names), np.intp)
    refuse(bits[readers(np.flatnonzero(netlist.kinds != Kind.SOURCE))[bits] == 0], "never used")
    is_taken = np.zeros(len(netlist), bool)
    for gadget in netlist.instances:
        if RANDOM not in gadget.module.inputs or gadget.module.uses:
            continue
        masks = gadget.nets[gadget.module.inputs[RANDOM]]
        if not names.keys() >= set(masks.tolist()):
            raise RunFailedError("build_failed", f"{gadget.path} has a mask that is no random input")
        refuse(masks[is_taken[masks]], f"used again in {gadget.path}")
        is_taken[masks] = True
    xors = readers(np.flatnonzero(netlist.kinds == Kind.XOR))
    refuse(np.flatnonzero(is_taken & (xors > _XORS_PER_MASK)), "added to more than two shares")
    return len(bits)
