"""Deals secrets, traces batches of calls on every core, and checks each trace's output."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from enum import IntEnum
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from maskbench_core.analyses.leakage.report import MODELS, FixedSecret, LeakageTest
from maskbench_core.catalogue.formulas import ceil_div
from maskbench_core.workloads.workload import WrongOutputError
from maskbench_worker.analyses.leakage import abi
from maskbench_worker.analyses.leakage.abi import HALF, LANES, Ending, SiteKind, Taint
from maskbench_worker.analyses.leakage.caller import Batch, Caller, Input, StoppedError
from maskbench_worker.analyses.leakage.tracer import Site, Tracer, address_of
from maskbench_worker.analyses.protocol import CannotAssessError
from maskbench_worker.failure import RunFailedError


class NewSiteError(Exception):
    """A site was added, which changes the samples of every trace. What was recorded before is void."""


class Round(IntEnum):
    """Each has traces of its own."""

    SET_UP, FIRST, FRESH = range(3)


#: Traces a batch with a tracer of its own. Several run at once.
Work = Callable[[Tracer, Batch], None]


class Simulation(ExitStack):
    def __init__(self, caller: Caller, test: LeakageTest, *, seed: int, threads: int) -> None:
        super().__init__()
        self.caller, self.test, self.seed = caller, test, seed
        self.image, self.start, self.scene = caller.image, caller.start, caller.scene
        self.class_sizes = (ceil_div(test.traces, 2), test.traces // 2)
        self.sites: list[Site] = []
        #: Of the first trace, which all others must match.
        self.shape = abi.Outcome()
        self._sites_of_shape = 0
        self._secrets = secrets = self.scene.secrets
        self._batches = ceil_div(self.class_sizes[0], HALF)
        self.tracers = [self.enter_context(Tracer(self.start)) for _ in range(min(threads, self._batches))]
        self._lock = threading.Lock()
        #: The secret of the first class in the batches from now on. Each has traces of its own.
        self.fixed = test.fixed_secrets[0]
        self._fixed_pairs = {fixed: secrets.fixed_pair(fixed, seed) for fixed in test.fixed_secrets}
        self._noise = _noise_table(test.noise, np.random.default_rng(seed)) if test.noise else None

    def batch(self, which: Round, index: int) -> Batch:
        generator = np.random.default_rng(
            [self.seed, 1 + get_args(FixedSecret).index(self.fixed), which, index]
        )
        classes = [[part.repeat(HALF, axis=0) for part in each] for each in self._fixed_pairs[self.fixed]]
        if self.test.classes == "fixed-random":
            classes[1] = self._secrets.draw(HALF, generator)
        halves = zip(*classes, strict=True)
        deal = self._secrets.deal([np.concatenate(both) for both in halves], generator)
        inputs = [
            Input(
                self.scene.scattered[name]
                if name in self.scene.scattered
                else self.image.symbols[name].address,
                rows,
                Taint.SHARE,
            )
            for name, rows in deal.shares.items()
        ]
        for symbol in self.scene.masks:
            masks = generator.integers(256, size=(LANES, symbol.size), dtype="u1")
            inputs.append(Input(symbol.address, masks * np.uint8(not self.caller.zero_masks), Taint.MASK))
        first, other = (min(max(size - index * HALF, 0), HALF) for size in self.class_sizes)
        seeds = generator.integers(1 << 63, size=LANES + 1, dtype=np.uint64)
        return Batch(index, (first, other), deal, inputs, seeds[:LANES], int(seeds[LANES]))

    def recording(self, batch: Batch, **outputs: Any) -> abi.Recording:
        """Arrays among the `outputs` must outlive it."""
        return abi.Recording(
            models=sum(1 << MODELS.index(model) for model in self.test.models),
            used=batch.used,
            noise=address_of(self._noise),
            noise_seed=batch.noise_seed,
            **{
                name: address_of(each) if isinstance(each, np.ndarray) else each
                for name, each in outputs.items()
            },
        )

    def learn_shape(self, *, with_masks: bool = False) -> Batch:
        """Runs one batch, again and again until it finds no new site. The first tracer keeps its state."""
        batch = self.batch(Round.SET_UP, 0)
        while True:
            try:
                self.shape = self._run(self.tracers[0], batch, self.recording(batch), with_masks=with_masks)
            except NewSiteError:
                continue
            self._sites_of_shape = len(self.sites)
            return batch

    def turn_to(self, fixed: FixedSecret) -> None:
        """Its traces must have the shape that was learnt. The first tracer keeps the state of one batch."""
        self.fixed = fixed
        batch = self.batch(Round.SET_UP, 0)
        self.trace(self.tracers[0], batch, self.recording(batch))

    def bytes_read(self) -> dict[str, NDArray[np.bool_]]:
        """By secret, which of its bytes were loaded. It must just have turned to a fixed secret."""
        return {
            name: self.tracers[0].were_read(self.scene.addresses(name, rows[0].nbytes, self.image))
            for name, rows in self.batch(Round.SET_UP, 0).deal.shares.items()
        }

    def state_among_shares(self) -> tuple[NDArray[np.uint32], int]:
        """Words that the call updates from the same value in every trace, and where one meets a share."""
        tracer, batch = self.tracers[0], self.batch(Round.SET_UP, 0)
        state = self.caller.updated_words(tracer, self._run(tracer, batch, self.recording(batch)))
        return state, self._run(tracer, batch, self.recording(batch), state=state).state_met_share_at

    def trace(self, tracer: Tracer, batch: Batch, recording: abi.Recording) -> None:
        outcome = self._run(tracer, batch, recording)
        if len(self.sites) != self._sites_of_shape:  # another thread has just found one
            raise NewSiteError
        if (outcome.path, outcome.samples) != (self.shape.path, self.shape.samples):
            raise CannotAssessError(
                f"the traces cannot be aligned: one batch took a path of {outcome.steps:,} instructions, "
                f"and another a different one of {self.shape.steps:,}"
            )

    def each_batch(self, which: Round, work: Work) -> None:
        indices, failed = iter(range(self._batches)), threading.Event()

        def keep_working(tracer: Tracer) -> None:
            try:
                while not failed.is_set() and (index := next(indices, None)) is not None:
                    work(tracer, self.batch(which, index))
            except BaseException:
                failed.set()
                raise

        with ThreadPoolExecutor(len(self.tracers)) as pool:
            try:
                list(pool.map(keep_working, self.tracers))
            finally:
                failed.set()

    def _run(self, tracer: Tracer, batch: Batch, recording: abi.Recording, **how: Any) -> abi.Outcome:
        try:
            outcome = self.caller.call(tracer, list(self.sites), batch, recording, **how)
        except StoppedError as stopped:
            with self._lock:
                raise self._why_stopped(tracer, stopped.outcome) from None

        def read(name: str) -> NDArray[np.uint8]:
            return tracer.read(self.image.symbols[name].address, self.image.symbols[name].size)

        try:
            if self.scene.is_ours and (returned := next(filter(None, outcome.returned), 0)):
                raise WrongOutputError(f"returned {returned}, not 0")
            if batch.deal.check:
                batch.deal.check(read)
        except WrongOutputError as error:
            raise RunFailedError("wrong_output", f"a traced call: {error}") from None
        return outcome

    def _why_stopped(self, tracer: Tracer, outcome: abi.Outcome) -> Exception:
        if outcome.ending == Ending.NEW_SITE:
            return self._add_site(tracer, outcome.pc, SiteKind(outcome.detail))
        where, address = self.image.locate(outcome.pc), f"{outcome.detail:#010x}"
        if outcome.ending == Ending.ENDLESS:
            return RunFailedError("timeout", f"a traced call did not end, in {where}")
        causes = {
            Ending.UNKNOWN_INSTRUCTION: "the tracer lacks an instruction (it has no floating-point "
            "arithmetic, exclusive accesses, breakpoints or switching of stacks)",
            Ending.WILD_ACCESS: f"a traced call used {address}, which is neither memory nor a register",
            Ending.WILD_JUMP: f"a traced call jumped to {address}, which is not code in flash",
            Ending.NO_JOIN: "the traces cannot be aligned: they part at a branch and do not meet again",
        }
        return CannotAssessError(f"{causes[Ending(outcome.ending)]}, in {where}")

    def _add_site(self, tracer: Tracer, address: int, kind: SiteKind) -> Exception:
        if len(self.sites) == abi.MAX_SITES:
            return CannotAssessError(
                f"more than {abi.MAX_SITES:,} instructions differ between traces in their branch or address, "
                f"such as that in {self.image.locate(self.sites[0].address)}"
            )
        function = self.image.function_at(address)
        extent = range(function.address, function.end) if function else range(1 << 32)
        site = Site(address, kind, tracer.join_of(address, extent) if kind == SiteKind.BRANCH else 0)
        if site not in self.sites:
            self.sites.append(site)
        return NewSiteError()


def _noise_table(deviation: float, generator: np.random.Generator) -> NDArray[np.float32]:
    """It wraps around, so that every lane draws from the very same values."""
    draws = generator.standard_normal(abi.NOISE_WORDS)
    return np.resize((draws - draws.mean()) / draws.std() * deviation, len(draws) + LANES).astype(np.float32)


def used_lanes(used: Sequence[int]) -> tuple[slice, slice]:
    return slice(0, used[0]), slice(HALF, HALF + used[1])
