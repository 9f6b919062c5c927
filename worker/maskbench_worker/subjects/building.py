"""From a plan and the user's files to an image."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from maskbench_core.catalogue.own import NOWHERE
from maskbench_core.chips.profiles import Profile
from maskbench_core.errors import BadInputError
from maskbench_core.reading.text import without_byte_order_mark
from maskbench_core.records.results import Conditions
from maskbench_core.records.specs import RunSpec
from maskbench_core.sweeps.sources.table import brings_code
from maskbench_worker.build.builder import Builder
from maskbench_worker.build.toolchain import select_toolchain
from maskbench_worker.build.tools import BuildFailedError
from maskbench_worker.emulator.conditions import image_conditions, profile_conditions
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.elf import Image
from maskbench_worker.run import Run, files_of
from maskbench_worker.subjects.subject import Built, Subject


@contextmanager
def users_tree(spec: RunSpec, blobs: Mapping[str, bytes]) -> Iterator[Path]:
    """Where the compiler finds the user's files."""
    if not brings_code(spec):
        yield NOWHERE
        return
    with tempfile.TemporaryDirectory(prefix="maskbench-") as folder:
        tree = Path(folder).resolve()
        for name, contents in files_of(spec, blobs).items():
            if not (tree / name).resolve().is_relative_to(tree):
                raise ValueError(f"the file name {name!r} leaves its folder")
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_bytes(without_byte_order_mark(contents))
        yield tree


def build(run: Run, subject: Subject, profile: Profile) -> Built:
    spec, toolchain = run.spec, select_toolchain(run.spec.toolchain)
    run.toolchain = toolchain.name
    run.conditions |= profile_conditions(profile) | Conditions(toolchain_version=toolchain.version)
    try:
        firmware = Builder(toolchain).build(subject.plan)
    except BuildFailedError as failure:
        run.log = failure.log
        raise
    run.log = firmware.log
    run.artifacts |= {"firmware.elf": firmware.elf, "firmware.map": firmware.link_map}
    image = Image.load(firmware.elf)
    run.conditions |= Conditions(image_hash=image.digest)
    for name in subject.plan.entry_points:
        if name not in image.symbols:
            message = f"the sources define no global {name!r}; is it static?"
            secrets = spec.own_code.secrets if spec.own_code else []
            if spec.analyses and not spec.tracked and any(name in each.symbols for each in secrets):
                raise BadInputError(message, key="secrets")
            raise RunFailedError("build_failed", message)
    run.conditions |= image_conditions(image, profile)
    return Built(image, profile, subject)
