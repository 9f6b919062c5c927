"""Refuses at once what a worker would refuse of the user's own ELF."""

from maskbench_core.errors import BadInputError, naming
from maskbench_core.sweeps.expansion import Sweep
from maskbench_worker.image.elf import Image
from maskbench_worker.run import profile_of
from maskbench_worker.subjects.call_inputs import PlacedInputs, why_misdeclared
from maskbench_worker.subjects.subject import Loaded
from maskbench_worker.targets.emulator.prebuilt_entry import check_entry


def check_images(sweep: Sweep) -> None:
    for spec in sweep.runs:
        if spec.prebuilt and not spec.build:
            name = spec.prebuilt.file
            image = Image.load(sweep.blobs[spec.files[name]], name)
            check_entry(image, spec.prebuilt.call, name)
            with naming(name):
                PlacedInputs.of(spec, Loaded(image, profile_of(spec, sweep.blobs)))
            for secret in spec.prebuilt.secrets if spec.analyses else []:
                if reason := why_misdeclared(secret, spec.shares, image):
                    raise BadInputError(reason, key="secrets", source=name)
