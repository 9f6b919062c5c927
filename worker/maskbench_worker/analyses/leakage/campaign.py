"""The test of one fixed secret: t-tests of every sample, and of every hit again on fresh traces."""

from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskbench_core.analyses.leakage.cost import pair_count, samples_per_pass
from maskbench_worker.analyses.leakage import passes, statistics
from maskbench_worker.analyses.leakage.findings import Curves, Leaks, Origins
from maskbench_worker.analyses.leakage.simulation import Round, Simulation
from maskbench_worker.analyses.leakage.timing import TimingSums

#: VLDM of every register, under three models, and the base register.
_MOST_SAMPLES_PER_INSTRUCTION = 100
_HITS_AT_ONCE = 1 << 20


class Campaign:
    """The simulation must just have turned to that secret."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self.fixed, self.reads = simulation, simulation.fixed, simulation.bytes_read()
        test, shape = simulation.test, simulation.shape
        secrets = len(test.fixed_secrets)
        #: With those of the other fixed secret, since an alarm in either is one of the whole test.
        self.tests = secrets * (shape.samples * test.moments + pair_count(test, shape.steps, shape.samples))
        self.threshold = statistics.threshold(self.tests + secrets * 2 * len(simulation.sites), test.traces)
        self.leaks, self.curves = Leaks(self.fixed), Curves(test, shape.steps)
        self.timing, self._fresh_timing = TimingSums(simulation), TimingSums(simulation)
        self.fresh_timing: TimingSums | None = None

    def run(self) -> None:
        simulation = self._simulation
        for part in passes.slices(simulation.shape.samples, samples_per_pass(simulation.test)):
            self._test_range(range(part.start, part.stop))
        if not self.fresh_timing and (np.abs(self.timing.t()) > self.threshold).any():
            self._fresh_pass(range(0))

    def _fresh_pass(self, samples: range) -> passes.Univariate:
        after_batch = None if self.fresh_timing else self._fresh_timing.add
        self.fresh_timing = self._fresh_timing
        return passes.univariate(self._simulation, Round.FRESH, samples, after_batch)

    def _test_range(self, own: range) -> None:
        simulation, test = self._simulation, self._simulation.test
        reach = (test.window + 1) * _MOST_SAMPLES_PER_INSTRUCTION if test.is_bivariate else 0
        samples = range(own.start, min(own.stop + reach, simulation.shape.samples))
        first = passes.univariate(simulation, Round.FIRST, samples, None if own.start else self.timing.add)
        fresh = cache(partial(self._fresh_pass, samples))
        if (np.abs(first.t) > self.threshold).any():
            fresh()  # before the origins are read, so that they and the sums are never held together
        origins = passes.origins_of(simulation, samples)
        # A sample that leaks also shows in its higher moments and in its pairs, which adds nothing.
        leaked = np.zeros(len(samples), bool)
        for order, t in enumerate(first.t[:, : len(own)], 1):
            self.curves.add(order, origins, t)
            hits = np.flatnonzero((np.abs(t) > self.threshold) & ~leaked[: len(own)])
            if len(hits):
                fresh_t = fresh().t[order - 1]
                for some in self._confirmed(hits, t, fresh_t):
                    self.leaks.add(order, origins[some], None, t[some], fresh_t[some])
                    leaked[some] = True
        if not test.is_bivariate:
            return
        for pairs in passes.plan_pairs(origins["step"], first.varies, len(own), test.window):
            t = passes.bivariate(simulation, Round.FIRST, own.start, pairs, first.means)
            self._draw_pairs(pairs, origins, t)
            hits = np.flatnonzero(np.abs(t) > self.threshold)
            hits = hits[~np.logical_or(*(leaked[each] for each in pairs.members(hits)))]
            if len(hits):
                fresh_t = passes.bivariate(simulation, Round.FRESH, own.start, pairs, fresh().means)
                for some in self._confirmed(hits, t, fresh_t):
                    earlier, later = pairs.members(some)
                    self.leaks.add(2, origins[later], origins[earlier], t[some], fresh_t[some])

    def _confirmed(
        self, hits: passes.Indices, t: NDArray[Any], fresh_t: NDArray[Any]
    ) -> list[passes.Indices]:
        confirmed = hits[statistics.is_confirmed(t[hits], fresh_t[hits], self._simulation.test.traces)]
        self.leaks.unconfirmed += len(hits) - len(confirmed)
        return [confirmed[part] for part in passes.slices(len(confirmed), _HITS_AT_ONCE)]

    def _draw_pairs(self, pairs: passes.Pairs, origins: Origins, t: NDArray[np.float32]) -> None:
        """Each pair is drawn at its earlier sample."""
        paired = np.flatnonzero(pairs.partners)
        for extreme in (np.maximum, np.minimum) if len(paired) else ():
            peaks = extreme.reduceat(t, pairs.starts[paired])
            self.curves.add(2, origins[pairs.samples[paired]], peaks, paired=True)
