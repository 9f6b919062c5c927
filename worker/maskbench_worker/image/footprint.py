"""How much of the chip an image takes, from the layout of firmware/runtime/sections.ld."""

from maskbench_core.chips.profiles import Bank, Profile
from maskbench_core.records.metrics import Metrics
from maskbench_worker.build.layout import end_symbol
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.elf import Image, Segment

#: What start-up code needs before it reaches the measured call.
MIN_STACK_BYTES = 256


def measured_segments(image: Image) -> list[Segment]:
    """Everything in the image but the harness."""
    return [segment for segment in image.segments if not segment.name.startswith(".harness")]


def _taken_bytes(image: Image, profile: Profile, bank: Bank) -> int:
    return image.symbols[end_symbol(profile, bank)].address - bank.origin


def data_banks(image: Image, profile: Profile) -> list[Bank]:
    """The profile's data bank, and any other that a named section has gone to."""
    others = (bank for bank in profile.ram if bank != profile.data_bank)
    return [profile.data_bank, *(bank for bank in others if _taken_bytes(image, profile, bank))]


def measure_footprint(image: Image, profile: Profile) -> Metrics:
    """Of the measured code alone. Fails with `does_not_fit` if the whole image is too large for the chip."""
    needs = {bank: _taken_bytes(image, profile, bank) for bank in profile.banks}
    needs[profile.stack_bank] += MIN_STACK_BYTES
    shortages = [
        f"{needed:,} bytes of {bank.name}, and {profile.name} has {bank.size:,}"
        for bank, needed in needs.items()
        if needed > bank.size
    ]
    if shortages:
        raise RunFailedError("does_not_fit", "the image needs " + "; it also needs ".join(shortages))
    segments = measured_segments(image)
    return Metrics(
        code_bytes=sum(len(segment.data) for segment in segments),
        static_ram_bytes=sum(
            segment.size for segment in segments if profile.bank_at(segment.address) in profile.ram
        ),
    )
