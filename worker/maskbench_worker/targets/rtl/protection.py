"""Whether synthesis left the masking as it was, judged on Yosys's JSON netlists before and after.

A probe with glitches sees every register and input that its wire is computed from. So a synthesised
module shows no more than its source if it has every register and instance, and if none of these, and no
output, is computed from anything new.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

from maskbench_worker.circuits.pipeline import REGISTER_PREFIX

#: As `write_json` gives them.
Module = dict[str, Any]
Bit = int | str
_FLIP_FLOPS = ("$_DFF_P_", "FDRE")


def is_flip_flop(cell: dict[str, Any]) -> bool:
    return cell["type"] in _FLIP_FLOPS


def _bits(cell: dict[str, Any], direction: str) -> Iterator[tuple[str, Bit]]:
    for port, bits in cell["connections"].items():
        if cell["port_directions"][port] == direction:
            yield from ((f"{port}[{index}]", bit) for index, bit in enumerate(bits))


class _Cones:
    """What each register, output and input of an instance is computed from, all by name."""

    def __init__(self, module: Module, design: dict[str, Module]) -> None:
        self._sources: dict[Bit, str] = {}
        self._operands: dict[Bit, list[Bit]] = {}
        self.sinks: dict[str, list[Bit]] = {}
        self.faults: list[str] = []
        self.reads = cache(self._reads)
        for name, port in module["ports"].items():
            for index, bit in enumerate(port["bits"]):
                if port["direction"] == "input":
                    self._sources[bit] = f"{name}[{index}]"
                else:
                    self.sinks[f"the output {name}[{index}]"] = [bit]
        flip_flops = {}
        for name, cell in module["cells"].items():
            inputs, outputs = dict(_bits(cell, "input")), dict(_bits(cell, "output"))
            if cell["type"] in design:
                self._sources |= {bit: f"{name}.{pin}" for pin, bit in outputs.items()}
                self.sinks |= {f"the input {name}.{pin}": [bit] for pin, bit in inputs.items()}
            elif is_flip_flop(cell):
                flip_flops[outputs["Q[0]"]] = list(inputs.values())
            else:
                self._operands |= {bit: list(inputs.values()) for bit in outputs.values()}
        self._name_registers(module, flip_flops)

    def _name_registers(self, module: Module, flip_flops: dict[Bit, list[Bit]]) -> None:
        for name, wire in module["netnames"].items():
            is_register = name.rpartition(".")[2].startswith(REGISTER_PREFIX)
            for index, bit in enumerate(wire["bits"] if is_register else ()):
                label = f"{name}[{index}]"
                if bit in flip_flops and bit not in self._sources:
                    self._sources[bit] = label
                    self.sinks[f"the register {label}"] = flip_flops[bit]
                elif bit in flip_flops:
                    self.faults.append(f"the register {label} was merged with {self._sources[bit]}")
        if unnamed := flip_flops.keys() - self._sources.keys():
            self.faults.append(f"{len(unnamed):,} registers are not the design's")

    def _reads(self, bit: Bit) -> frozenset[str]:
        if bit in self._sources:
            return frozenset([self._sources[bit]])
        return frozenset().union(*map(self.reads, self._operands.get(bit, ())))

    def read_by(self, sink: str) -> frozenset[str]:
        return frozenset().union(*map(self.reads, self.sinks[sink]))


def faults(source: dict[str, Module], synthesised: dict[str, Module]) -> Iterator[str]:
    """Both are modules by name, without the cell library's."""
    for name, module in source.items():
        if name not in synthesised:
            yield f"the module {name} was dissolved"
            continue
        before, after = _Cones(module, source), _Cones(synthesised[name], source)
        yield from (f"in {name}, {fault}" for fault in after.faults)
        for sink in before.sinks:
            if sink not in after.sinks:
                yield f"in {name}, {sink} was removed"
            elif new := after.read_by(sink) - before.read_by(sink):
                yield f"in {name}, {sink} now also reads {', '.join(sorted(new))}"
