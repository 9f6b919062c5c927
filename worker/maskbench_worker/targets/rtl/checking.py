"""Streams a family's trials through a netlist, a new value in every clock, and sees when they come out."""

from collections.abc import Sequence
from itertools import cycle, islice
from random import Random

import numpy as np
from numpy.typing import NDArray

from maskbench_core.catalogue.formulas import ceil_div
from maskbench_core.workloads.elementwise import Elementwise
from maskbench_core.workloads.workload import Trial, WrongOutputError
from maskbench_worker.circuits.netlist import Kind, Netlist
from maskbench_worker.circuits.pipeline import OUTPUT
from maskbench_worker.failure import RunFailedError
from maskbench_worker.targets.rtl.simulation import LANES_PER_WORD, Simulator

#: The `batch` of the references: values that follow one another through the pipeline.
STREAM_LENGTH = 64
_RANDOM_STREAMS = 16


def operands(workload: Elementwise) -> dict[str, str]:
    """The port of each of the reference's input symbols, without the index of the share."""
    return dict(zip(workload.inputs, "xy", strict=False))


def trials_of(workload: Elementwise, seed: int, exhaustive: bool = False) -> list[Trial]:
    random = Random(f"rtl {seed}")
    return [
        *(workload.measured(random) for _ in range(_RANDOM_STREAMS)),
        *workload.checks(random, exhaustive),
    ]


def values_of(trial: Trial, symbol: str) -> NDArray[np.uint32]:
    """By position in the stream, then share."""
    return np.frombuffer(trial.inputs[symbol], "<u4").reshape(STREAM_LENGTH, -1)


def _outputs(
    simulator: Simulator, workload: Elementwise, trials: Sequence[Trial], clocks: int
) -> NDArray[np.uint32]:
    """By lane, clock and share. After its own trial a lane takes another's, so the pipeline stays full."""
    lanes = list(islice(cycle(trials), simulator.state.shape[1] * LANES_PER_WORD))
    streams = {
        port: np.stack([values_of(trial, symbol) for trial in lanes])
        for symbol, port in operands(workload).items()
    }
    shares = range(workload.case.shares)
    outputs = np.empty((len(lanes), clocks, len(shares)), "<u4")
    for clock in range(clocks):
        turn, position = divmod(clock, STREAM_LENGTH)
        now = {port: np.roll(stream[:, position], turn, axis=0) for port, stream in streams.items()}
        simulator.clock({f"{port}{i}": values[:, i] for port, values in now.items() for i in shares})
        outputs[:, clock] = np.stack([simulator.output(f"{OUTPUT}{i}") for i in shares], axis=1)
    return outputs


def _mistake(workload: Elementwise, trial: Trial, outputs: NDArray[np.uint32], latency: int) -> str | None:
    memory = trial.inputs | {workload.output_symbol: outputs[latency : latency + STREAM_LENGTH].tobytes()}
    assert trial.check
    try:
        trial.check(memory.__getitem__)
    except WrongOutputError as error:
        return f"{trial.label}: {error}"
    return None


def observed_latency(
    netlist: Netlist, modulus: int, workload: Elementwise, trials: Sequence[Trial], seed: int | None
) -> int:
    """After how many clocks the first stream comes out right. So must all. No `seed` means zero masks."""
    longest = int(netlist.depths(netlist.unrolled_steps, [Kind.REGISTER]).max())
    masks = None if seed is None else np.random.default_rng(seed)
    simulator = Simulator(netlist, modulus, ceil_div(len(trials), LANES_PER_WORD), masks)
    outputs = _outputs(simulator, workload, trials, longest + STREAM_LENGTH)
    fitting = (each for each in range(longest) if not _mistake(workload, trials[0], outputs[0], each))
    latency = next(fitting, longest)
    for trial, stream in zip(trials, outputs, strict=False):
        if mistake := _mistake(workload, trial, stream, latency):
            raise RunFailedError("wrong_output", f"after {latency} clocks, {mistake}")
    return latency
