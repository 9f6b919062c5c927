"""The user's own image."""

from maskbench_core.errors import BadInputError
from maskbench_core.records.results import Conditions
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.elf import Image
from maskbench_worker.run import Run, profile_of
from maskbench_worker.subjects.subject import Loaded


def load(run: Run) -> Loaded:
    prebuilt = run.spec.prebuilt
    assert prebuilt
    return loaded_from(run, run.blobs[run.spec.files[prebuilt.file]], prebuilt.file)


def loaded_from(run: Run, elf: bytes, name: str) -> Loaded:
    profile = profile_of(run.spec, run.blobs)
    run.conditions |= Conditions(profile_hash=profile.digest())
    run.artifacts["firmware.elf"] = elf
    if run.spec.rng == "prng":
        raise RunFailedError("unsupported", "prng is built into firmware, so a prebuilt image cannot use it")
    try:
        image = Image.load(elf, name)
    except BadInputError as error:
        raise RunFailedError("build_failed", str(error)) from None
    run.conditions |= Conditions(image_hash=image.digest)
    return Loaded(image, profile)
