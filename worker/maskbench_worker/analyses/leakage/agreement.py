"""Holds the tracer to the emulator."""

from collections.abc import Iterator

import numpy as np

from maskbench_worker.analyses.leakage import abi
from maskbench_worker.analyses.leakage.caller import Batch
from maskbench_worker.analyses.leakage.simulation import Simulation
from maskbench_worker.analyses.leakage.tracer import Tracer
from maskbench_worker.analyses.protocol import CannotAssessError
from maskbench_worker.analyses.witness import Witness
from maskbench_worker.subjects.call_inputs import runs_of

_COMPARED_BYTES = 1 << 14


def vouch_for(simulation: Simulation, witness: Witness) -> None:
    """Runs one trace of each class untraced, and compares all of RAM with the tracer's."""
    batch, start = simulation.learn_shape(with_masks=True), simulation.start
    for lane in (0, abi.HALF):
        seeds = int(batch.setup_seeds[lane]), int(batch.seeds[lane])
        witness.repeat(start, _inputs(batch, lane), seeds, simulation.caller.stack_of_setup)
        for origin, contents in start.ram:
            _compare(witness, simulation.tracers[0], lane, range(origin, origin + len(contents)))


def _inputs(batch: Batch, lane: int) -> Iterator[tuple[int, bytes]]:
    for where, rows, _ in batch.inputs:
        yield from [(where, rows[lane].tobytes())] if isinstance(where, int) else runs_of(where, rows[lane])


def _compare(witness: Witness, tracer: Tracer, lane: int, bank: range) -> None:
    for address in bank[::_COMPARED_BYTES]:
        size = min(_COMPARED_BYTES, bank.stop - address)
        untraced = np.frombuffer(witness.read(address, size), np.uint8)
        differing = (address + np.flatnonzero(tracer.read(address, size)[lane] != untraced)).astype(np.uint32)
        # The tracer's counters count instructions.
        if len(wrong := differing[tracer.words(differing)["taint"] & abi.Taint.CLOCK == 0]):
            raise CannotAssessError(f"a traced and an untraced call left different bytes at {wrong[0]:#010x}")
