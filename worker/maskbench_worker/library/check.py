"""Compiles an exported folder as its README says, and runs the reference's checks through it."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from maskbench_core.catalogue.manifests import Family
from maskbench_core.records.specs import RunSpec
from maskbench_core.sweeps.library import LibraryOptions
from maskbench_core.workloads.workload import Trial
from maskbench_worker.build.builder import Builder
from maskbench_worker.build.plan import Unit
from maskbench_worker.build.toolchain import Toolchain, select_toolchain
from maskbench_worker.build.tools import Tools
from maskbench_worker.emulator.session import EmulatorSession
from maskbench_worker.image.elf import Image
from maskbench_worker.library import interface
from maskbench_worker.library.package import (
    HOOK,
    is_driver,
    is_runtime,
    node_of,
    planned,
    with_prefix,
)
from maskbench_worker.run import profile_of
from maskbench_worker.subjects.subject import Subject, cycle_limit
from maskbench_worker.subjects.trials import TrialRunner


@dataclass(frozen=True)
class Checked:
    toolchain: str
    #: Calls whose output was right, those of the user's known answers among them.
    calls: int
    vector_cases: int
    #: Of the benchmark's measured call, the median of its seeds. A hook polls the chip's generator.
    cycles: int
    random_words: int


def compile_library(folder: Path, toolchain: Toolchain, flags: Sequence[str], into: Path) -> list[Path]:
    """With no define and no include folder. Raises BuildFailedError."""
    for source in sorted(folder.resolve().glob("src/*.[cS]")):
        Tools(toolchain, into, None).compile([*flags, "-c", str(source)], into, f"{source.stem}.o")
    return sorted(into.glob("*.o"))


def _drivers(folder: Path, spec: RunSpec, subject: Subject, family: Family, prefix: str) -> list[Unit]:
    symbols = family.symbols
    driver = next(filter(is_driver, subject.plan.units))
    if not subject.scheme:
        kept = [flag for flag in driver.flags if flag.removeprefix("-D").partition("=")[0] not in symbols]
        return [
            replace(driver, flags=(*kept, *(f"-D{name}={with_prefix(name, prefix)}" for name in symbols)))
        ]
    flags = (
        *spec.flags,
        f'-DPUBLIC_HEADER="{folder.resolve() / interface.header_name(spec)}"',
        f"-DPUBLIC_PREFIX={prefix}",
        f"-DPUBLIC_MACRO_PREFIX={prefix.upper()}",
        f"-DCHECKS_KEYS={family.constants.get('fips_203', 0)}",
    )
    return [
        replace(
            driver,
            source=Path("export", subject.scheme.checker),
            includes=(Path("runtime/libc"),),
            flags=flags,
        )
    ]


def _trials(spec: RunSpec, subject: Subject, blobs: Mapping[str, bytes], random: Random) -> Iterator[Trial]:
    workload = subject.workload
    yield workload.measured(random)
    yield from workload.checks(random, False)
    if not subject.scheme:
        return
    yield from subject.scheme.library_checks(workload, random)
    if spec.shares > 1:
        with planned(subject.borrowed_baseline or spec.at_one_share(), blobs) as unmasked:
            others = unmasked.workload.checks(random, False)
            yield from (trial for trial in others if not trial.operation.endswith("run"))


def check_library(
    folder: Path,
    spec: RunSpec,
    options: LibraryOptions,
    blobs: Mapping[str, bytes],
    flags: Sequence[str] | None = None,
) -> Checked:
    """Raises RunFailedError. `flags` replace those of the README."""
    spec = spec.model_copy(update={"rng": "trng"})
    toolchain, profile = select_toolchain(spec.toolchain), profile_of(spec, blobs)
    family = node_of(spec, blobs).family
    with planned(spec, blobs) as subject, tempfile.TemporaryDirectory(prefix="maskbench-") as scratch:
        chosen = interface.compiler_flags(subject.plan) if flags is None else flags
        objects = compile_library(folder, toolchain, chosen, Path(scratch))
        builder = Builder(toolchain)
        plan = replace(subject.plan, objects=[path.read_bytes() for path in objects])
        runtime = list(filter(is_runtime, subject.plan.units))
        units = [*runtime, *_drivers(folder, spec, subject, family, options.prefix)]

        @contextmanager
        def running(harsh: bool) -> Iterator[TrialRunner]:
            settings = (
                "-O2",
                "-DNSHARES=1",
                f"-DHOOK={with_prefix(HOOK, options.prefix)}",
                f"-DHARSH={int(harsh)}",
            )
            hook = replace(runtime[0], source=Path("export/check_hook.c"), flags=settings)
            image = Image.load(builder.build(replace(plan, units=[*units, hook])).elf)
            with TrialRunner(
                spec, subject, image, lambda: EmulatorSession(image, profile, spec.rng, cycle_limit(spec))
            ) as runner:
                yield runner

        with running(harsh=False) as runner:
            measurements = runner.measure()
        with running(harsh=True) as runner:
            random = Random(f"library {spec.seed}")
            calls = len([runner.run(trial, random) for trial in _trials(spec, subject, blobs, random)])
    median = measurements[len(measurements) // 2]
    compiler = f"{toolchain.name} {toolchain.version}"
    return Checked(
        compiler, calls + len(measurements), subject.vector_cases or 0, median.cycles, median.random_words
    )
