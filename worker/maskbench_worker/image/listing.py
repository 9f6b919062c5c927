"""Joins a profile with its image: disassembly and source lines, made on demand."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator

from capstone import CS_ARCH_ARM, CS_MODE_MCLASS, CS_MODE_THUMB, Cs

from maskbench_core.analyses.profiling import LineCost, ListedInstruction, Listing, RunProfile
from maskbench_worker.image.elf import Image

_LONGEST_INSTRUCTION = 4


def annotate(elf: bytes, profile: RunProfile) -> Listing:
    """`elf` is the run's `firmware.elf`."""
    image, costs = Image.load(elf), profile.instructions
    texts = dict(disassemble(image, costs.addresses))
    instructions = []
    lines: Counter[tuple[str | None, str | None, int | None]] = Counter()
    for address, cycles, executions in zip(costs.addresses, costs.cycles, costs.executions, strict=True):
        _, function, file, line = image.locate(address)
        lines[function, file, line] += cycles
        instructions.append(
            ListedInstruction(
                address=address,
                function=function,
                text=texts.get(address, "(not in the image)"),
                file=file,
                line=line,
                cycles=cycles,
                executions=executions,
            )
        )
    by_line = [
        LineCost(function=function, file=file, line=line, cycles=cycles)
        for (function, file, line), cycles in lines.most_common()
    ]
    return Listing(cycles=profile.cycles, instructions=instructions, lines=by_line)


def _stretches(addresses: list[int]) -> Iterator[tuple[int, int]]:
    """The first and last address of each run of neighbours, so that IT blocks are read in one piece."""
    first = 0
    for position, address in enumerate(addresses):
        if position + 1 == len(addresses) or addresses[position + 1] - address > _LONGEST_INSTRUCTION:
            yield addresses[first], address
            first = position + 1


def disassemble(image: Image, addresses: list[int]) -> Iterator[tuple[int, str]]:
    for first, last in _stretches(addresses):
        wanted = set(addresses[bisect_left(addresses, first) : bisect_right(addresses, last)])
        # Two bytes of padding or data between neighbours put the disassembler out of step.
        while wanted:
            start = min(wanted)
            wanted.remove(start)
            code = image.read(start, last - start + _LONGEST_INSTRUCTION)
            reader = Cs(CS_ARCH_ARM, CS_MODE_THUMB | CS_MODE_MCLASS)
            for address, _, mnemonic, operands in reader.disasm_lite(code, start):
                if address != start and address not in wanted:
                    break
                wanted.discard(address)
                yield address, _with_target(image, mnemonic, operands)


def _with_target(image: Image, mnemonic: str, operands: str) -> str:
    if mnemonic in ("bl", "b", "b.w") and operands.startswith("#"):
        return f"{mnemonic} {operands} <{image.name_at(int(operands[1:], 0))}>"
    return f"{mnemonic} {operands}".rstrip()
