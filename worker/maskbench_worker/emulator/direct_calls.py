"""Enters a function of an image that has not booted."""

import re
from collections.abc import Sequence

from maskbench_core.chips.profiles import Profile
from maskbench_worker.emulator.machine import Machine
from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.elf import Image, Segment

#: Sections that only keep room free, which the stack of a called function may use.
_RESERVATION = re.compile("stack|heap", re.IGNORECASE)


def segments_in_ram(image: Image, profile: Profile) -> list[Segment]:
    in_ram = (segment for segment in image.segments if profile.bank_at(segment.address) in profile.ram)
    return [segment for segment in in_ram if not _RESERVATION.search(segment.name)]


def load_data(machine: Machine) -> int:
    """Does what start-up code would do to RAM, and gives the top of the stack."""
    stack, in_ram = machine.profile.stack_bank, segments_in_ram(machine.image, machine.profile)
    for segment in in_ram:
        machine.write(segment.address, segment.data)
    ends = [segment.address + segment.size for segment in in_ram if segment.address < stack.end]
    if (limit := max([stack.origin, *ends])) >= stack.end:
        raise RunFailedError(
            "does_not_fit",
            f"its data reaches {limit:#010x} and leaves no room for a stack in {stack.name}; "
            "use a profile that places the stack in another bank",
        )
    machine.prepare_direct_call(stack.end)
    machine.set_stack_limit(limit)
    return stack.end


def pass_arguments(machine: Machine, stack_top: int, arguments: Sequence[int]) -> None:
    machine.prepare_direct_call(stack_top)
    for number, value in enumerate([*arguments, 0, 0, 0, 0][:4]):
        machine.registers[number] = value
