"""Turns the native core's counters into a profile with names."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from maskbench_core.analyses.profiling import Call, InstructionCosts, RunProfile, function_costs
from maskbench_worker.image.elf import Image


def attribute(image: Image, nodes: Sequence[Any], costs: Sequence[Any]) -> RunProfile:
    """`nodes` are abi.CallNode, each after its parent, and `costs` are abi.InstructionCost."""
    children: dict[int, list[Call]] = defaultdict(list)
    for index in reversed(range(len(nodes))):
        node, own = nodes[index], nodes[index].own
        callees = sorted(children.pop(index, []), key=lambda call: (-call.cycles, call.address))
        children[node.parent].append(
            Call(
                name=image.name_at(node.entry),
                address=node.entry,
                calls=node.calls,
                cycles=own.cycles + sum(call.cycles for call in callees),
                self_cycles=own.cycles,
                random_words=own.random_words + sum(call.random_words for call in callees),
                self_random_words=own.random_words,
                instructions=own.instructions + sum(call.instructions for call in callees),
                rng_wait_cycles=own.rng_wait_cycles + sum(call.rng_wait_cycles for call in callees),
                children=callees,
            )
        )
    (tree,) = children[0]

    cycles: dict[int, int] = defaultdict(int)
    executions: dict[int, int] = defaultdict(int)
    for cost in costs:
        cycles[cost.address] += cost.cycles
        executions[cost.address] += cost.executions
    addresses = sorted(cycles)
    by_address = InstructionCosts(
        addresses=addresses,
        cycles=[cycles[address] for address in addresses],
        executions=[executions[address] for address in addresses],
    )
    return RunProfile(cycles=tree.cycles, tree=tree, functions=function_costs(tree), instructions=by_address)
