"""The image that the project's own build writes."""

from maskbench_core.analyses.profiling import SIZES_ARTIFACT
from maskbench_core.reading.checkouts import notes_on_missing
from maskbench_core.records.results import Conditions
from maskbench_worker.build.command import CommandBuild
from maskbench_worker.build.command_sandbox import HostTools
from maskbench_worker.build.tools import BuildFailedError
from maskbench_worker.image.function_sizes import function_sizes
from maskbench_worker.run import Run, files_of, profile_of
from maskbench_worker.subjects.elf import loaded_from
from maskbench_worker.subjects.subject import Loaded


def load(run: Run) -> Loaded:
    spec, tools = run.spec, HostTools.find()
    assert spec.build
    assert spec.prebuilt
    profile = profile_of(spec, run.blobs)
    run.conditions |= Conditions(toolchain_version=tools.compilers(), profile_hash=profile.digest())
    checkout = files_of(spec, run.blobs)
    try:
        elf, run.log = CommandBuild(spec.build, spec.prebuilt.file, checkout, tools).image()
    except BuildFailedError as failure:
        run.log = failure.log
        raise
    run.note(*notes_on_missing(checkout))
    loaded = loaded_from(run, elf, spec.prebuilt.file)
    if spec.tracked:
        run.artifacts[SIZES_ARTIFACT] = function_sizes(loaded.image).model_dump_json().encode()
    return loaded
