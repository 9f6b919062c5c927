"""The worker's heart: from the spec of a run to its result."""

import errno
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from maskbench_core.analyses.profiling import PROFILE_ARTIFACT, components, modular_draws
from maskbench_core.catalogue.loading import Catalogue, load_catalogue
from maskbench_core.chips.boards import BoardError
from maskbench_core.chips.profiles import Profile, load_profile, parse_profile
from maskbench_core.errors import BadInputError
from maskbench_core.records.hardening import why_not_hardened, why_refuted
from maskbench_core.records.messages import UnconfinedError
from maskbench_core.records.results import Outcome, Result, Status
from maskbench_core.records.specs import RunSpec
from maskbench_worker.build import sandbox
from maskbench_worker.build.builder import Builder
from maskbench_worker.build.toolchain import select_toolchain
from maskbench_worker.build.tools import BuildFailedError
from maskbench_worker.calls import WORD_BYTES
from maskbench_worker.emulator import MODEL_VERSION
from maskbench_worker.emulator.conditions import image_conditions, profile_conditions
from maskbench_worker.emulator.session import EmulatorSession
from maskbench_worker.failure import MachineError, RunFailedError, without_verdict
from maskbench_worker.image.elf import Image
from maskbench_worker.image.footprint import measure_footprint
from maskbench_worker.subject import Subject, cycle_limit, subject_of
from maskbench_worker.targets import rtl
from maskbench_worker.targets.baseline import baseline_metrics
from maskbench_worker.targets.emulator.prebuilt import run_prebuilt
from maskbench_worker.targets.memo import run_once
from maskbench_worker.targets.trials import TrialRunner, median_random_bytes

_SHORTAGES = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EIO)


def execute(
    spec: RunSpec,
    blobs: Mapping[str, bytes],
    *,
    require_sandbox: bool = False,
    catalogue: Catalogue | None = None,
    exhaustive: bool = False,
    probe: str | None = None,
    is_baseline: bool = False,
) -> Outcome:
    """Builds, runs and checks. `blobs` holds the spec's files by SHA-256.

    The code's failure is a result too. The machine's never is: it raises BoardError for the board behind
    `probe`, CannotRunError for what this worker lacks, and otherwise MachineError or the system's own error.
    """
    if spec.unsupported:
        return Outcome(result=Result.of(spec, "unsupported", error=spec.unsupported))
    run = _Run(spec)
    try:
        if spec.target == "rtl":
            rtl.require_extra()
            from maskbench_worker.targets.rtl.run import run_design

            return run_design(spec, blobs, catalogue or load_catalogue(), exhaustive)
        if spec.brings_code and require_sandbox and not sandbox.mechanism():
            raise UnconfinedError
        profile = profile_of(spec, blobs)
        if spec.prebuilt:
            return run_prebuilt(spec, blobs[spec.files[spec.prebuilt.file]], profile)
        run.facts |= profile_conditions(profile)
        with subject_of(spec, blobs, catalogue or load_catalogue(), profile) as subject:
            image = run.build(subject)
        run.facts |= image_conditions(image, profile)
        if subject.is_washed:
            run.drop_label(why_not_hardened(spec, run.facts["toolchain"], run.facts["toolchain_version"]))
        measure = partial(run.measure, subject, image, profile, exhaustive)
        if spec.target == "board":
            measure = partial(run.measure_on_board, subject, image, profile, exhaustive, probe, is_baseline)
        metrics = (
            run_once(spec, subject, image, run.facts, run.artifacts, measure) if spec.tracked else measure()
        )
        if subject.is_kem:
            again = partial(execute, blobs=blobs, catalogue=catalogue, probe=probe, is_baseline=True)
            metrics |= baseline_metrics(spec, metrics, lambda one: again(one).result)
        if spec.leakage:
            from maskbench_worker.analyses.leakage.assess import assess  # NumPy is slow to import

            try:
                metrics |= assess(spec, spec.leakage, subject, image, profile, run.artifacts)
            except BadInputError as error:
                return without_verdict(spec, error, run.outcome("ok", **metrics, error=str(error)))
            if spec.hardened and (report := metrics.get("leakage")):
                run.drop_label(why_refuted(report, spec.shares))
        return run.outcome("ok", **metrics)
    except RunFailedError as failure:
        _raise_any_shortage(failure, spec)
        return run.outcome(failure.status, error=failure.message)
    except BadInputError as error:
        _raise_any_shortage(error, spec)
        raise


def _raise_any_shortage(error: BaseException, spec: RunSpec) -> None:
    """Readers of files turn every error into one about the file, also where the machine caused it."""
    if (cause := error.__context__) is None:
        return
    if isinstance(cause, OSError) and cause.errno in _SHORTAGES:
        raise MachineError(str(cause)) from None
    # A damaged ELF of the user's may ask for any amount.
    if isinstance(cause, MemoryError) and not spec.prebuilt:
        raise MachineError("the worker ran out of memory") from None
    _raise_any_shortage(cause, spec)


def profile_of(spec: RunSpec, blobs: Mapping[str, bytes]) -> Profile:
    if spec.profile_file:
        return parse_profile(blobs[spec.files[spec.profile_file]], spec.profile_file)
    return load_profile(spec.profile)


class _Run:
    """Collects what is known of a run, so that a failure keeps all that came before it."""

    def __init__(self, spec: RunSpec) -> None:
        self.spec = spec
        self.facts: dict[str, Any] = {"model_version": MODEL_VERSION}
        self.artifacts: dict[str, bytes] = {}
        self.log = ""

    def outcome(self, status: Status, **fields: Any) -> Outcome:
        result = Result.of(self.spec, status, **self.facts, **fields)
        verdict = f"{status}: {result.error}" if result.error else status
        return Outcome(result=result, log=f"{self.log}{verdict}\n", artifacts=self.artifacts)

    def drop_label(self, reason: str | None) -> None:
        if reason:
            self.facts |= {"hardened": False, "notes": [*self.facts["notes"], f"not hardened: {reason}"]}

    def build(self, subject: Subject) -> Image:
        toolchain = select_toolchain(self.spec.toolchain)
        self.facts |= {"toolchain": toolchain.name, "toolchain_version": toolchain.version}
        try:
            firmware = Builder(toolchain).build(subject.plan)
        except BuildFailedError as failure:
            self.log = failure.log
            raise
        self.log = firmware.log
        self.artifacts |= {"firmware.elf": firmware.elf, "firmware.map": firmware.link_map}
        image = Image.load(firmware.elf)
        self.facts["image_hash"] = image.digest
        for name in subject.plan.entry_points:
            if name not in image.symbols:
                message = f"the sources define no global {name!r}; is it static?"
                secrets = self.spec.own_code.secrets if self.spec.own_code else []
                if self.spec.leakage and not self.spec.tracked and name in (each.symbol for each in secrets):
                    raise BadInputError(message, key="secrets")
                raise RunFailedError("build_failed", message)
        return image

    def measure(self, subject: Subject, image: Image, profile: Profile, exhaustive: bool) -> dict[str, Any]:
        spec = self.spec
        sizes = _sizes(subject, image, profile)

        def open_session() -> EmulatorSession:
            return EmulatorSession(image, profile, spec.rng, cycle_limit(spec))

        with TrialRunner(spec, subject, image, open_session) as runner:
            measurements = runner.measure()
            steps = runner.check(exhaustive)
        median = measurements[len(measurements) // 2]
        if median.profile:
            self.artifacts[PROFILE_ARTIFACT] = median.profile.model_dump_json().encode()
        parts = components(median.profile, subject.components) if median.profile else []
        return {
            "components": parts if subject.components else None,
            "cycles": median.cycles,
            "cycles_min": measurements[0].cycles,
            "cycles_max": measurements[-1].cycles,
            "instructions": median.instructions,
            "rng_wait_cycles": median.rng_wait_cycles,
            "random_bytes": median.random_words * WORD_BYTES,
            "median_random_bytes": median_random_bytes(measurements, median),
            **(modular_draws(median.profile) if median.profile else {}),
            "stack_bytes": max(measurement.stack_bytes for measurement in measurements),
            **sizes,
            **steps,
        }

    def measure_on_board(
        self,
        subject: Subject,
        image: Image,
        profile: Profile,
        exhaustive: bool,
        probe: str | None,
        is_baseline: bool,
    ) -> dict[str, Any]:
        if probe is None:
            raise BoardError("this worker was told of no probe that it may use; see --probe", "missing")
        from maskbench_worker.targets.board.measure import BoardRun  # pyOCD is slow to import

        sizes = _sizes(subject, image, profile)
        run = BoardRun(self.spec, subject, image, profile, self.facts)
        return sizes | run.measure(probe, exhaustive=exhaustive, surveyed=not is_baseline)


def _sizes(subject: Subject, image: Image, profile: Profile) -> dict[str, Any]:
    """The metrics that are the same on every target. Fails if the image does not fit."""
    return asdict(measure_footprint(image, profile)) | {"vectors_passed": subject.vector_cases}
