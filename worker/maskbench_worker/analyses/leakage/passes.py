"""Passes over the traces. Each keeps sums for a bounded range of samples, whatever the number of traces."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskbench_core.analyses.leakage.cost import PAIRS_PER_PASS, float_powers
from maskbench_worker.analyses.leakage import abi, statistics
from maskbench_worker.analyses.leakage.caller import Batch
from maskbench_worker.analyses.leakage.simulation import Round, Simulation
from maskbench_worker.analyses.leakage.tracer import Tracer, address_of

Indices = NDArray[np.intp]
#: Samples or pairs whose t-values are worked out in one go, so that the temporaries stay in the cache.
_SLICE = 1 << 15
#: Bounds the buffer that each thread has for a bivariate pass.
_MOST_PAIRED_SAMPLES = 1 << 16


def slices(count: int, size: int = _SLICE) -> Iterator[slice]:
    return (slice(first, min(first + size, count)) for first in range(0, count, size))


def _locks(samples: int) -> NDArray[np.uint8]:
    return np.zeros(samples // abi.CHUNK + 1, np.uint8)


def origins_of(simulation: Simulation, samples: range) -> NDArray[np.void]:
    origins, batch = np.zeros(len(samples), abi.ORIGIN), simulation.batch(Round.SET_UP, 0)
    recording = simulation.recording(batch, first=samples.start, count=len(samples), origins=origins)
    simulation.trace(simulation.tracers[0], batch, recording)
    return origins


@dataclass(frozen=True)
class Univariate:
    #: By moment, then sample.
    t: NDArray[np.float32]
    #: By class, then sample. These two are kept only for a bivariate test.
    means: NDArray[np.float32]
    varies: NDArray[np.bool_]


def univariate(
    simulation: Simulation, which: Round, samples: range, after_batch: Callable[[Tracer, Batch], None] | None
) -> Univariate:
    test, count, sizes = simulation.test, len(samples), simulation.class_sizes
    powers = float_powers(test)
    sums: NDArray[Any] = np.zeros((count, 2, powers or 4), np.float64 if powers else np.int32)
    outputs = {"first": samples.start, "count": count, "powers": powers, "sums": sums, "locks": _locks(count)}

    def work(tracer: Tracer, batch: Batch) -> None:
        simulation.trace(tracer, batch, simulation.recording(batch, **outputs))
        if after_batch:
            after_batch(tracer, batch)

    simulation.each_batch(which, work)
    kept = count if test.is_bivariate else 0
    found = Univariate(
        np.empty((test.moments, count), np.float32), np.empty((2, kept), np.float32), np.empty(kept, bool)
    )
    for part in slices(count):
        raw = np.ascontiguousarray(sums[part].T) / np.array(sizes)[:, None]
        if not powers:  # the fourth powers need the sign bit too
            raw[3] = sums[part, :, 3].view(np.uint32).T / np.array(sizes)[:, None]
        found.t[:, part] = statistics.t_values(raw, sizes)
        if kept:
            found.means[:, part] = raw[0] + abi.CENTRE
            found.varies[part] = (raw[1] - raw[0] * raw[0] > 1e-9).any(axis=0)
    return found


@dataclass(frozen=True)
class Pairs:
    """Each of the first `len(partners)` of `samples` is paired with that many of those after it."""

    samples: Indices
    partners: Indices

    @property
    def starts(self) -> Indices:
        """Where each sample's pairs begin. They are padded to whole blocks."""
        return np.concatenate([[0], np.cumsum(_padded(self.partners))])

    def members(self, pairs: Indices) -> tuple[Indices, Indices]:
        starts = self.starts
        first = np.searchsorted(starts, pairs, side="right") - 1
        return self.samples[first], self.samples[first + 1 + pairs - starts[first]]


def _padded(partners: Indices) -> Indices:
    return -(-partners // abi.PAIR_BLOCK) * abi.PAIR_BLOCK


def plan_pairs(
    steps: NDArray[np.uint32], varies: NDArray[np.bool_], own: int, window: int
) -> Iterator[Pairs]:
    """The pairs that begin among the first `own` samples. A constant sample adds nothing to a pair."""
    samples = np.flatnonzero(varies)
    ends = np.searchsorted(steps[samples], steps[samples] + window, side="right")
    partners = ends - np.arange(len(samples)) - 1
    totals, first, stop = np.cumsum(_padded(partners)), 0, int(np.searchsorted(samples, own))
    while first < stop:
        fitting = int(np.searchsorted(totals, totals[first] + PAIRS_PER_PASS))
        last = min(fitting, first + _MOST_PAIRED_SAMPLES, stop)
        yield Pairs(samples[first : ends[last - 1]], partners[first:last])
        first = last


def with_traces(
    simulation: Simulation,
    which: Round,
    samples: Indices,
    use: Callable[[Batch, abi.Recording, NDArray[np.float32]], None],
) -> None:
    """Hands each batch's `samples` to `use`, one row a lane, with a block of padding after them."""
    wanted = np.zeros(samples[-1] - samples[0] + 1, np.uint8)
    wanted[samples - samples[0]] = True
    outputs = {
        "first": int(samples[0]),
        "count": len(wanted),
        "wanted": wanted,
        "locks": _locks(len(samples)),
    }
    stride = stride_for(samples)
    buffers = {tracer: np.zeros((abi.LANES, stride), np.float32) for tracer in simulation.tracers}

    def work(tracer: Tracer, batch: Batch) -> None:
        recording = simulation.recording(batch, **outputs, traces=buffers[tracer], stride=stride)
        simulation.trace(tracer, batch, recording)
        use(batch, recording, buffers[tracer])

    simulation.each_batch(which, work)


def stride_for(samples: Indices) -> int:
    """An odd number of cache lines, so that the lanes do not compete for the same ones."""
    return (len(samples) // abi.PAIR_BLOCK + 2 | 1) * abi.PAIR_BLOCK


def bivariate(
    simulation: Simulation, which: Round, first: int, pairs: Pairs, means: NDArray[np.float32]
) -> NDArray[np.float32]:
    """The t of each pair's centred product; 0 for the padding. `means` come from the same traces."""
    starts, sizes = pairs.starts, simulation.class_sizes
    centres = np.zeros((2, stride_for(pairs.samples)), np.float32)
    centres[:, : len(pairs.samples)] = means[:, pairs.samples]
    sums = np.zeros((2, 2, starts[-1]))
    arguments = address_of(centres), address_of(starts), len(pairs.partners), address_of(sums)

    def add(_batch: Batch, recording: abi.Recording, _traces: NDArray[np.float32]) -> None:
        abi.native().leak_add_products(ctypes.byref(recording), *arguments)

    with_traces(simulation, which, first + pairs.samples, add)
    t = np.empty(starts[-1], np.float32)
    for part in slices(len(t)):
        mean, square = np.moveaxis(sums[:, :, part], 1, 0) / np.array(sizes)[:, None]
        t[part] = statistics.welch(mean, square - mean * mean, sizes)
    for spare in range(abi.PAIR_BLOCK - 1):
        padding = starts[:-1] + pairs.partners + spare
        t[padding[padding < starts[1:]]] = 0
    return t
