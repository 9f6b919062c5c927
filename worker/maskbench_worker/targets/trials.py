"""Runs a workload's trials on a chip, and lets no number out unless every output was right."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from random import Random
from statistics import median_low

from maskbench_core.analyses.profiling import components, modular_draws
from maskbench_core.records.metrics import Metrics
from maskbench_core.records.specs import RunSpec
from maskbench_core.workloads.workload import Trial, WrongOutputError
from maskbench_worker.calls import WORD_BYTES, Measurement, Session
from maskbench_worker.emulator.stops import StackOverflowError
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.elf import Image
from maskbench_worker.subjects.subject import Subject

#: The measured call is made with this many seeds. Odd, so that the median is one of them.
SEEDS = 3
_PRNG_STATE = "mb_prng_state"

SessionOpener = Callable[[], AbstractContextManager[Session]]


def summary(measurements: Sequence[Measurement], subject: Subject) -> Metrics:
    """Of the emulator's calls, from the fewest cycles to the most."""
    median = measurements[SEEDS // 2]
    profile = median.profile
    assert profile
    words = median_low(each.random_words for each in measurements)
    draws, their_bytes = modular_draws(profile)
    return Metrics(
        components=components(profile, subject.components) if subject.components else None,
        cycles=median.cycles,
        cycles_min=measurements[0].cycles,
        cycles_max=measurements[-1].cycles,
        instructions=median.instructions,
        rng_wait_cycles=median.rng_wait_cycles,
        random_bytes=median.random_words * WORD_BYTES,
        median_random_bytes=None if words == median.random_words else words * WORD_BYTES,
        random_draws_mod_q=draws,
        random_bytes_mod_q=their_bytes,
        stack_bytes=max(measurement.stack_bytes for measurement in measurements),
    )


class TrialRunner(ExitStack):
    def __init__(self, spec: RunSpec, subject: Subject, image: Image, open_session: SessionOpener) -> None:
        super().__init__()
        self._spec = spec
        self._subject = subject
        self._image = image
        self._open_session = open_session
        self._session: Session | None = None
        self._watched = [name for name in subject.plan.interfaces if name in image.symbols]

    def measure(self) -> list[Measurement]:
        """One for each seed, from the fewest cycles to the most."""
        return sorted(map(self.measure_seed, range(SEEDS)), key=lambda measurement: measurement.cycles)

    def measure_seed(self, index: int, profiled: bool = True) -> Measurement:
        random = Random(f"measured {self._spec.seed} {index}")
        return self.run(self._subject.workload.measured(random), random, profiled)

    def check(self, exhaustive: bool) -> Metrics:
        """Gives the cycles of the checks that name a metric."""
        cycles = defaultdict(list)
        random = Random(f"checks {self._spec.seed}")
        for trial in self._subject.workload.checks(random, exhaustive):
            measurement = self.run(trial, random)
            if trial.metric:
                cycles[trial.metric].append(measurement.cycles)
        return Metrics.model_validate({metric: median_low(each) for metric, each in cycles.items()})

    def run(self, trial: Trial, random: Random, profiled: bool = False) -> Measurement:
        session = self._ready_session()
        inputs = dict(trial.inputs)
        if _PRNG_STATE in self._image.symbols:
            inputs[_PRNG_STATE] = random.randbytes(self._image.symbols[_PRNG_STATE].size)
        for symbol, data in inputs.items():
            self._check_room(symbol, len(data))
            session.write(symbol, data)
        seed = random.getrandbits(63)
        try:
            measurement = session.call(trial.operation, seed=seed, watched=self._watched, profiled=profiled)
        except StackOverflowError as overflow:
            if not (needed := self._subject.scheme and session.stack_needed(trial.operation, seed)):
                raise
            room = f"{self._spec.profile} has {overflow.available:,} available"
            raise RunFailedError(
                "does_not_fit", f"the call needs {needed:,} bytes of stack, and {room}"
            ) from None
        try:
            if measurement.returned != trial.returns:
                raise WrongOutputError(f"returned {measurement.returned}, not {trial.returns}")
            if trial.check:
                trial.check(session.read)
        except WrongOutputError as error:
            raise RunFailedError("wrong_output", f"{trial.label}: {error}") from None
        return measurement

    def _ready_session(self) -> Session:
        if self._session is None or self._subject.keeps_state:
            self.close()
            self._session = self.enter_context(self._open_session())
        return self._session

    def _check_room(self, symbol: str, needed: int) -> None:
        # Assembly often leaves a symbol's size out, which reads as 0.
        if 0 < (size := self._image.symbols[symbol].size) < needed:
            raise RunFailedError("build_failed", f"{symbol} has {size} bytes, and its shares need {needed}")
