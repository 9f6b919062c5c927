"""How much of the chip an image takes, from the symbols of firmware/runtime/sections.ld."""

from dataclasses import dataclass

from maskbench_core.profiles import Profile
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image import Image

#: What start-up code needs before it reaches the measured call.
MIN_STACK_BYTES = 256


@dataclass(frozen=True)
class Footprint:
    """Of the measured code alone, without start-up code, harness and test buffers."""

    #: Instructions, constants and the initial values of data.
    code_bytes: int
    static_ram_bytes: int


def measure_footprint(image: Image, profile: Profile) -> Footprint:
    """Fails with `does_not_fit` if the whole image is too large for the chip."""

    def span(start: str, end: str) -> int:
        return image.symbols[f"mb_{end}"].address - image.symbols[f"mb_{start}"].address

    flash = image.symbols["mb_data_image"].address + span("data_start", "data_end") - profile.flash.origin
    ram = span("data_start", "bss_end") + MIN_STACK_BYTES * (profile.stack_bank == profile.data_bank)
    shortages = [
        f"{needed:,} bytes of {bank.name}, and {profile.name} has {bank.size:,}"
        for needed, bank in ((flash, profile.flash), (ram, profile.data_bank))
        if needed > bank.size
    ]
    if shortages:
        raise RunFailedError("does_not_fit", "the image needs " + "; it also needs ".join(shortages))
    data = span("measured_data_start", "data_end")
    return Footprint(span("code_start", "code_end") + data, data + span("measured_bss_start", "bss_end"))
