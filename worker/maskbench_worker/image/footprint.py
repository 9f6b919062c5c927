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
    """The profile's data bank, and any other that data has gone to."""
    linked = profile.as_linked
    taken = [range(bank.origin, bank.origin + _taken_bytes(image, linked, bank)) for bank in linked.ram]
    others = (bank for bank in profile.ram if bank != profile.data_bank)
    return [profile.data_bank, *(bank for bank in others if any(bank.origin in each for each in taken))]


def banks_in_use(image: Image, profile: Profile) -> list[Bank]:
    """Those that hold data, or that the stack can reach."""
    of_data, of_stack = data_banks(image, profile), profile.as_linked.stack_bank.windows[0]
    return [bank for bank in profile.ram if bank in of_data or bank.origin in of_stack]


def measure_footprint(image: Image, profile: Profile) -> Metrics:
    """Of the measured code alone. Fails with `does_not_fit` if the whole image is too large for the chip."""
    profile = profile.as_linked
    needs = {bank: _taken_bytes(image, profile, bank) for bank in profile.banks}
    above_the_stack = profile.stack_bank.end - image.symbols["mb_stack_top"].address
    needs[profile.stack_bank] += MIN_STACK_BYTES + above_the_stack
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
