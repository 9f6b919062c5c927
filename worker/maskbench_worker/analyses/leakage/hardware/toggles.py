"""Power traces of a netlist: in each clock, how many flip-flops toggle as one value passes through."""

from collections.abc import Iterator
from random import Random

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from maskbench_core.analyses.leakage.report import FixedSecret, LeakageTest
from maskbench_core.catalogue.formulas import ceil_div
from maskbench_core.workloads import dealing
from maskbench_core.workloads.elementwise import Elementwise
from maskbench_core.workloads.workload import WrongOutputError
from maskbench_worker.circuits.netlist import ONE, ZERO, Kind, Netlist, Nets
from maskbench_worker.circuits.pipeline import CLOCK, OUTPUT, RANDOM, RANDOM_MOD_Q
from maskbench_worker.failure import RunFailedError
from maskbench_worker.targets.rtl.checking import operands
from maskbench_worker.targets.rtl.simulation import LANES_PER_WORD, Planes, Simulator, from_planes

#: By trace, then clock.
Traces = NDArray[np.float64]
#: Of the state, over all nets. It bounds the memory, and keeps the state near the cache.
_STATE_WORDS = 1 << 22
_UNKNOWN = -(1 << 30)


def stages(netlist: Netlist) -> list[Nets]:
    """The registers that take an input's values in its first clock, its second, and so on.

    One that holds only masks gets its stage from the logic that reads it."""
    clocks = np.full(len(netlist), _UNKNOWN)
    for name, nets in netlist.inputs.items():
        if name not in (CLOCK, RANDOM, RANDOM_MOD_Q):
            clocks[nets] = 0
    steps, unknown = netlist.unrolled_steps, len(netlist)
    while unknown > (unknown := int((clocks == _UNKNOWN).sum())):
        for step in steps:
            latest = np.maximum(clocks[step.first], clocks[step.second])
            clocks[step.nets[latest != _UNKNOWN]] = latest[latest != _UNKNOWN] + (step.kind == Kind.REGISTER)
        for step in reversed(steps):
            for read in (step.first, step.second):
                is_new = (
                    (clocks[step.nets] != _UNKNOWN) & (clocks[read] == _UNKNOWN) & (read > max(ZERO, ONE))
                )
                clocks[read[is_new]] = clocks[step.nets[is_new]] - (step.kind == Kind.REGISTER)
    of_registers = clocks[netlist.registers]
    return [netlist.registers[of_registers == clock] for clock in range(1, of_registers.max(initial=0) + 1)]


def _ones(planes: Planes) -> NDArray[np.int64]:
    """For each lane, how many rows have its bit set. The rows are added pairwise, as binary numbers."""
    digits = [planes]
    while len(digits[0]) > 1:
        if len(digits[0]) % 2:
            digits = [np.concatenate([each, np.zeros_like(each[:1])]) for each in digits]
        half, carry, sums = len(digits[0]) // 2, None, []
        for each in digits:
            half_sum, both = each[:half] ^ each[half:], each[:half] & each[half:]
            sums.append(half_sum if carry is None else half_sum ^ carry)
            carry = both if carry is None else both | half_sum & carry
        digits = [*sums, carry]  # type: ignore[list-item]
    return from_planes(np.concatenate(digits))


class Tracer:
    """A trace's value follows a fresh sharing of the fixed secret through the pipeline."""

    def __init__(
        self,
        netlist: Netlist,
        modulus: int,
        workload: Elementwise,
        test: LeakageTest,
        fixed: FixedSecret,
        seed: int,
        zero_masks: bool,
    ) -> None:
        """`workload` has a batch of one."""
        self.stages = stages(netlist)
        self.class_sizes = [test.traces // 2, test.traces - test.traces // 2]
        self._netlist, self._modulus, self._workload = netlist, modulus, workload
        self._test, self._seed, self._zero_masks = test, seed, zero_masks
        secrets = dealing.of_workload(workload, Random(seed))
        assert secrets
        self._secrets = secrets
        self.fixed = fixed
        self._fixed, self._second = secrets.fixed_pair(fixed, seed)

    def traces(self, attempt: int, which: int) -> Iterator[Traces]:
        """Those of one class, some at a time. Another `attempt` has other shares and masks."""
        generator = np.random.default_rng([self._seed, 1 + (self.fixed == "drawn"), attempt, which])
        total = self.class_sizes[which]
        words = min(max(_STATE_WORDS // (2 * len(self._netlist)), 4), 256, ceil_div(total, LANES_PER_WORD))
        lanes = words * LANES_PER_WORD
        simulator = Simulator(
            self._netlist, self._modulus, 2 * words, None if self._zero_masks else generator
        )
        for first in range(0, total, lanes):
            self._convert(simulator, which, lanes, generator)
            held = (simulator.state[registers] for registers in self.stages)
            counts = np.stack([_ones(each[:, :words] ^ each[:, words:]) for each in held], axis=1)
            samples = counts[: total - first].astype(np.float64)
            yield (
                samples + generator.normal(0, self._test.noise, samples.shape)
                if self._test.noise
                else samples
            )

    def _convert(self, simulator: Simulator, which: int, lanes: int, generator: Generator) -> None:
        """The first half of the lanes takes the values that go ahead, and the second the traced ones."""
        is_random = which == 1 and self._test.classes == "fixed-random"
        own = self._secrets.draw(lanes, generator) if is_random else self._second if which else self._fixed
        parts = [
            np.concatenate([np.broadcast_to(each, (lanes, 1)) for each in pair])
            for pair in zip(self._fixed, own, strict=True)
        ]
        deal, shares = self._secrets.deal(parts, generator), range(self._workload.case.shares)
        ports = operands(self._workload).items()
        simulator.pass_through(
            {f"{port}{i}": deal.shares[symbol][:, 0, i] for symbol, port in ports for i in shares}
        )
        outputs = np.stack([simulator.output(f"{OUTPUT}{i}") for i in shares], axis=1).astype("<u4")
        assert deal.check
        try:
            deal.check(lambda _symbol: outputs.view(np.uint8))
        except WrongOutputError as error:
            raise RunFailedError("wrong_output", f"in a leakage trace, {error}") from None
