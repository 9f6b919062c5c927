"""From the stacks that a run has used to one figure."""

from collections.abc import Iterable

from maskbench_worker.failure import RunFailedError
from maskbench_worker.image.elf import Image


def used_ranges(stacks: Iterable[range]) -> tuple[range, ...]:
    """From the highest down. Where one stack has grown into another, they become one."""
    merged: list[range] = []
    for stack in sorted(filter(None, stacks), key=lambda each: -each.stop):
        if merged and stack.stop > merged[-1].start:
            merged[-1] = range(min(stack.start, merged[-1].start), merged[-1].stop)
        else:
            merged.append(stack)
    return tuple(merged)


def check_inside_arrays(stacks: Iterable[range], image: Image) -> None:
    """A stack that starts in a variable must not outgrow it."""
    for stack in filter(None, stacks):
        homes = [each for each in image.all_symbols if each.address < stack.stop <= each.end]
        if homes and stack.start < (home := min(homes, key=lambda each: each.address)).address:
            room = stack.stop - home.address
            raise RunFailedError(
                "fault", f"stack overflow: {len(stack):,} bytes were needed, and {home.name} has {room:,}"
            )
