"""The emulator target."""

from maskbench_core.analyses.profiling import PROFILE_ARTIFACT, components, modular_draws
from maskbench_core.records.metrics import Metrics
from maskbench_core.records.results import Conditions
from maskbench_worker.calls import WORD_BYTES
from maskbench_worker.emulator import MODEL_VERSION
from maskbench_worker.emulator.session import EmulatorSession
from maskbench_worker.run import Run
from maskbench_worker.subjects.subject import Built, Loaded, cycle_limit
from maskbench_worker.targets.emulator.prebuilt import run_unmodified
from maskbench_worker.targets.trials import TrialRunner, median_random_bytes


def conditions(run: Run) -> Conditions:
    return Conditions(model_version=MODEL_VERSION)


def measure(run: Run, built: Loaded) -> Metrics:
    if not isinstance(built, Built):
        return run_unmodified(run, built)
    spec, subject, sizes = run.spec, built.subject, built.sizes()

    def open_session() -> EmulatorSession:
        return EmulatorSession(built.image, built.profile, spec.rng, cycle_limit(spec))

    with TrialRunner(spec, subject, built.image, open_session) as runner:
        measurements = runner.measure()
        steps = runner.check(run.exhaustive)
    median = measurements[len(measurements) // 2]
    profile = median.profile
    assert profile
    run.artifacts[PROFILE_ARTIFACT] = profile.model_dump_json().encode()
    draws, their_bytes = modular_draws(profile)
    measured = Metrics(
        components=components(profile, subject.components) if subject.components else None,
        cycles=median.cycles,
        cycles_min=measurements[0].cycles,
        cycles_max=measurements[-1].cycles,
        instructions=median.instructions,
        rng_wait_cycles=median.rng_wait_cycles,
        random_bytes=median.random_words * WORD_BYTES,
        median_random_bytes=median_random_bytes(measurements, median),
        random_draws_mod_q=draws,
        random_bytes_mod_q=their_bytes,
        stack_bytes=max(measurement.stack_bytes for measurement in measurements),
    )
    return measured | sizes | steps
