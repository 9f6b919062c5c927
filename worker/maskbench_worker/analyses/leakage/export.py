"""The traces of a test as NumPy arrays, in the types that SCALib takes."""

import io

import numpy as np
from numpy.typing import NDArray

from maskbench_core.analyses.leakage.report import MODELS
from maskbench_worker.analyses.leakage import abi, passes
from maskbench_worker.analyses.leakage.caller import Batch
from maskbench_worker.analyses.leakage.simulation import Round, Simulation, used_lanes


def export_traces(simulation: Simulation) -> bytes:
    """An .npz of the very traces that gave the t-values of the current fixed secret, in random order."""
    test, count = simulation.test, simulation.shape.samples
    generator = np.random.default_rng(simulation.seed)
    classes = generator.permutation(np.repeat(np.arange(2, dtype=np.uint16), simulation.class_sizes))
    rows = [np.flatnonzero(classes == each) for each in range(2)]
    traces = np.empty((test.traces, count), np.float32 if test.noise else np.int16)

    def keep(batch: Batch, _recording: abi.Recording, samples: NDArray[np.float32]) -> None:
        for own_rows, lanes in zip(rows, used_lanes(batch.used), strict=True):
            traces[own_rows[batch.index * abi.HALF :][: abi.HALF]] = samples[lanes, :count]

    passes.with_traces(simulation, Round.FIRST, np.arange(count), keep)
    origins, archive = passes.origins_of(simulation, range(count)), io.BytesIO()
    np.savez(
        archive,
        traces=traces,
        classes=classes,
        fixed=np.array(simulation.fixed, "S"),
        steps=origins["step"],
        addresses=origins["address"],
        models=np.array(MODELS, "S")[origins["model"]],
    )
    return archive.getvalue()
