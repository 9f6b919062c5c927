"""Runs a netlist on many inputs at once. Each net has one bit for each lane, 64 to a word."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from maskbench_worker.circuits.netlist import ONE, Kind, Netlist, Step
from maskbench_worker.circuits.pipeline import RANDOM, RANDOM_MOD_Q

#: A row of words for each net, or for each bit of a port.
Planes = NDArray[np.uint64]
LANES_PER_WORD = 64
OPERATIONS: dict[int, np.ufunc] = {Kind.AND: np.bitwise_and, Kind.OR: np.bitwise_or, Kind.XOR: np.bitwise_xor}


def to_planes(values: NDArray[Any], width: int) -> Planes:
    """From one number for each lane, of a whole number of words."""
    in_bytes = values.astype("<u4").view(np.uint8).reshape(-1, 4)
    bits = np.unpackbits(in_bytes, axis=1, count=width, bitorder="little")
    return np.packbits(np.ascontiguousarray(bits.T), axis=1, bitorder="little").view(np.uint64)


def from_planes(planes: Planes) -> NDArray[np.int64]:
    bits = np.unpackbits(np.ascontiguousarray(planes).view(np.uint8), axis=1, bitorder="little")
    return np.asarray((bits.astype(np.int64) << np.arange(len(planes))[:, None]).sum(axis=0))


class Simulator:
    """With no `masks`, the random inputs stay zero."""

    def __init__(self, netlist: Netlist, modulus: int, words: int, masks: Generator | None) -> None:
        self.netlist = netlist
        self.state: Planes = np.zeros((len(netlist), words), np.uint64)
        self.state[ONE] = ~np.uint64(0)
        self._modulus = modulus
        self._masks = masks

    def clock(self, inputs: Mapping[str, NDArray[Any]]) -> None:
        """A rising edge, after which the inputs change and the logic settles."""
        registers = self.netlist.registers
        self.state[registers] = self.state[self.netlist.first[registers]]
        self._settle(inputs, self.netlist.clocked_steps)

    def pass_through(self, inputs: Mapping[str, NDArray[Any]]) -> None:
        """Gives every register what it holds when these inputs reach it."""
        self._settle(inputs, self.netlist.unrolled_steps)

    def output(self, name: str) -> NDArray[np.int64]:
        return from_planes(self.state[self.netlist.outputs[name]])

    def _settle(self, inputs: Mapping[str, NDArray[Any]], steps: Iterable[Step]) -> None:
        state, ports = self.state, self.netlist.inputs
        for name, values in inputs.items():
            state[ports[name]] = to_planes(values, len(ports[name]))
        if self._masks:
            self._draw_masks(self._masks)
        for step in steps:
            values = state[step.first]
            if step.kind != Kind.REGISTER:
                OPERATIONS[step.kind](values, state[step.second], out=values)
            state[step.nets] = values

    def _draw_masks(self, masks: Generator) -> None:
        ports, words = self.netlist.inputs, self.state.shape[1]
        if RANDOM in ports:
            self.state[ports[RANDOM]] = masks.bit_generator.random_raw((len(ports[RANDOM]), words))
        if RANDOM_MOD_Q in ports:
            for field in ports[RANDOM_MOD_Q].reshape(-1, self._modulus.bit_length()):
                drawn = masks.integers(self._modulus, size=words * LANES_PER_WORD)
                self.state[field] = to_planes(drawn, len(field))
