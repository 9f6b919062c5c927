"""Circuits as single-bit gates: one module's, and a whole design's with its hierarchy flattened."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Nets = NDArray[np.intp]
ZERO, ONE = 0, 1


class Kind(IntEnum):
    """What drives a net. A register's, and a wire's, one operand is given twice."""

    SOURCE = 0
    WIRE = 1
    AND = 2
    OR = 3
    XOR = 4
    REGISTER = 5


@dataclass(frozen=True)
class Use:
    """An instance of another module."""

    name: str
    module: str
    ports: dict[str, list[int]]


@dataclass
class Gates:
    """One module. Net n is driven by gate n, and starts as a wire that is yet to be driven."""

    gates: list[tuple[int, int, int]] = field(
        default_factory=lambda: [(Kind.SOURCE, ZERO, ZERO), (Kind.SOURCE, ONE, ONE)]
    )
    inputs: dict[str, list[int]] = field(default_factory=dict)
    outputs: dict[str, list[int]] = field(default_factory=dict)
    registers: dict[str, list[int]] = field(default_factory=dict)
    uses: list[Use] = field(default_factory=list)

    def net(self) -> int:
        return self.gate(Kind.WIRE, len(self.gates), len(self.gates))

    def gate(self, kind: Kind, first: int, second: int) -> int:
        self.gates.append((kind, first, second))
        return len(self.gates) - 1


@dataclass(frozen=True)
class Instance:
    #: From the top, with dots.
    path: str
    module: Gates
    #: The design's net for each of the module's.
    nets: Nets


@dataclass(frozen=True)
class Step:
    """Gates of one kind, none of which reads another of them."""

    kind: Kind
    nets: Nets
    first: Nets
    second: Nets


@dataclass(frozen=True)
class Netlist:
    kinds: NDArray[np.uint8]
    first: Nets
    second: Nets
    #: The top module first.
    instances: list[Instance]

    def __len__(self) -> int:
        return len(self.kinds)

    @cached_property
    def inputs(self) -> dict[str, Nets]:
        top = self.instances[0]
        return {name: top.nets[nets] for name, nets in top.module.inputs.items()}

    @cached_property
    def outputs(self) -> dict[str, Nets]:
        top = self.instances[0]
        return {name: top.nets[nets] for name, nets in top.module.outputs.items()}

    @cached_property
    def registers(self) -> Nets:
        return np.flatnonzero(self.kinds == Kind.REGISTER)

    @cached_property
    def register_names(self) -> dict[int, str]:
        return {
            net: ".".join(filter(None, (each.path, name))) + (f"[{bit}]" if len(nets) > 1 else "")
            for each in self.instances
            for name, nets in each.module.registers.items()
            for bit, net in enumerate(each.nets[nets].tolist())
        }

    @cached_property
    def clocked_steps(self) -> list[Step]:
        """In order, what settles within a clock."""
        return self._steps(self.kinds != Kind.REGISTER)

    @cached_property
    def unrolled_steps(self) -> list[Step]:
        """In order, all that one input passes on its way to the outputs, registers included."""
        return self._steps(np.ones(len(self), bool))

    def depths(self, steps: Iterable[Step], counted: Sequence[Kind]) -> Nets:
        """For each net, the most gates of these kinds on any path to it."""
        depths = np.zeros(len(self), np.intp)
        for step in steps:
            depths[step.nets] = np.maximum(depths[step.first], depths[step.second]) + (step.kind in counted)
        return depths

    def _steps(self, is_evaluated: NDArray[np.bool_]) -> list[Step]:
        nets = np.flatnonzero(is_evaluated & (self.kinds != Kind.SOURCE))
        levels = np.array(_levels(nets.tolist(), self.first.tolist(), self.second.tolist()))
        keys = levels[nets] * len(Kind) + self.kinds[nets]
        order = np.argsort(keys, kind="stable")
        borders = [*np.flatnonzero(np.diff(keys[order], prepend=-1)).tolist(), len(nets)]
        groups = (nets[order[start:stop]] for start, stop in pairwise(borders))
        return [Step(Kind(self.kinds[each[0]]), each, self.first[each], self.second[each]) for each in groups]


def _levels(nets: list[int], first: list[int], second: list[int]) -> list[int]:
    """One more than the higher operand's for `nets`, and 0 for all others."""
    levels = [0] * len(first)
    for net in nets:
        levels[net] = -1
    for start in nets:
        stack = [start]
        while stack:
            a, b = first[stack[-1]], second[stack[-1]]
            if levels[a] >= 0 and levels[b] >= 0:
                levels[stack.pop()] = max(levels[a], levels[b]) + 1
            elif len(stack) > len(nets):
                raise ValueError("the circuit has a loop")
            else:
                stack.append(a if levels[a] < 0 else b)
    return levels


def flatten(modules: Mapping[str, Gates], top: str) -> Netlist:
    tables = {name: np.array(module.gates, np.intp) for name, module in modules.items()}
    placed: list[tuple[str, str, int]] = []
    wires: list[int] = []
    drivers: list[int] = []
    size = 0

    def place(name: str, path: str) -> int:
        nonlocal size
        module, base = modules[name], size
        size += len(module.gates)
        placed.append((path, name, base))
        for use in module.uses:
            callee, inner = modules[use.module], place(use.module, f"{path}.{use.name}".lstrip("."))
            for port, nets in use.ports.items():
                outside = [base + net for net in nets]
                inside = [inner + net for net in (callee.inputs | callee.outputs)[port]]
                wires.extend(inside if port in callee.inputs else outside)
                drivers.extend(outside if port in callee.inputs else inside)
        if base:
            wires.extend((base + ZERO, base + ONE))
            drivers.extend((ZERO, ONE))
        return base

    place(top, "")
    kinds, first, second = np.concatenate([tables[name] + (0, base, base) for _, name, base in placed]).T
    kinds[wires], first[wires] = Kind.WIRE, drivers
    for nets in modules[top].inputs.values():
        kinds[nets] = Kind.SOURCE
    is_kept = kinds != Kind.WIRE
    driver = np.where(is_kept, np.arange(size), first)
    for _ in range(size.bit_length()):
        driver = driver[driver]
    if not is_kept[driver].all():
        raise ValueError("a wire has no driver")
    renamed = (np.cumsum(is_kept) - 1)[driver]
    instances = [
        Instance(path, modules[name], renamed[base : base + len(tables[name])]) for path, name, base in placed
    ]
    return Netlist(
        kinds[is_kept].astype(np.uint8), renamed[first[is_kept]], renamed[second[is_kept]], instances
    )
