"""The user's own image."""

from maskbench_core.errors import BadInputError
from maskbench_core.records.results import Conditions
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.elf import Image
from maskbench_worker.run import Run, profile_of
from maskbench_worker.subjects.subject import Loaded


def load(run: Run) -> Loaded:
    spec, profile = run.spec, profile_of(run.spec, run.blobs)
    assert spec.prebuilt
    run.conditions |= Conditions(profile_hash=profile.digest())
    elf = run.artifacts["firmware.elf"] = run.blobs[spec.files[spec.prebuilt.file]]
    if spec.rng == "prng":
        raise RunFailedError("unsupported", "prng is built into firmware, so a prebuilt image cannot use it")
    try:
        image = Image.load(elf, spec.prebuilt.file)
    except BadInputError as error:
        raise RunFailedError("build_failed", str(error)) from None
    run.conditions |= Conditions(image_hash=image.digest)
    return Loaded(image, profile)
