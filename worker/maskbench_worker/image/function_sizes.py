"""The code and the stack frame of each function, so that a change in size has a name."""

import re
from collections.abc import Iterable

from capstone import CS_ARCH_ARM, CS_MODE_MCLASS, CS_MODE_THUMB, Cs

from maskbench_core.analyses.profiling import FunctionSize, FunctionSizes
from maskbench_worker.image.content_sums import Instruction, code_sum, data_sum
from maskbench_worker.image.elf import Image, Symbol
from maskbench_worker.image.footprint import measured_segments

_ADJUSTMENT = re.compile(r"sp, (?:sp, )?#(\w+)")
_SINGLE_PUSH = re.compile(r"\[sp, #-(\w+)\]!")


def _frame_bytes(instructions: Iterable[Instruction]) -> int:
    """The deepest that the function's own pushes and constant adjustments reach, in address order."""
    depth = deepest = 0
    for _, _, mnemonic, operands in instructions:
        name = mnemonic.partition(".")[0]
        if name in ("push", "vpush", "pop", "vpop"):
            size = (operands.count(",") + 1) * (8 if operands.startswith("{d") else 4)
            depth += size if "push" in name else -size
        elif name in ("sub", "subw", "add", "addw") and (found := _ADJUSTMENT.fullmatch(operands)):
            depth += int(found[1], 0) * (1 if "sub" in name else -1)
        elif found := _SINGLE_PUSH.search(operands):
            depth += int(found[1], 0)
        depth = max(depth, 0)
        deepest = max(deepest, depth)
    return deepest


def function_sizes(image: Image) -> FunctionSizes:
    """Of the functions and initialised tables in the measured code. The harness has frames only."""
    stored = [range(each.address, each.address + len(each.data)) for each in measured_segments(image)]
    disassembler = Cs(CS_ARCH_ARM, CS_MODE_THUMB | CS_MODE_MCLASS)
    disassembler.skipdata = True

    pages = {
        page
        for each in image.all_symbols
        if each.size
        for page in range(each.address >> 16, ((each.address + each.size) >> 16) + 1)
    } - {0}

    def contents(symbol: Symbol) -> bytes:
        for segment in image.segments:
            if 0 <= (offset := symbol.address - segment.address) < len(segment.data):
                return segment.data[offset : offset + symbol.size]
        return b""

    def takes_flash(symbol: Symbol) -> bool:
        return any(symbol.address in addresses for addresses in stored)

    def of_function(symbol: Symbol) -> FunctionSize:
        instructions = list(disassembler.disasm_lite(code := contents(symbol), symbol.address))
        return FunctionSize(
            name=symbol.name,
            code_bytes=symbol.size if takes_flash(symbol) else 0,
            frame_bytes=_frame_bytes(instructions),
            contents=code_sum(instructions, code, symbol.address, pages) if takes_flash(symbol) else 0,
        )

    def of_table(symbol: Symbol) -> FunctionSize:
        summed = data_sum(contents(symbol), pages)
        return FunctionSize(name=symbol.name, code_bytes=symbol.size, frame_bytes=0, contents=summed)

    addresses = {function.address for function in image.functions}
    tables = [
        symbol
        for symbol in image.all_symbols
        if symbol.size and takes_flash(symbol) and symbol.address not in addresses
    ]
    return FunctionSizes(items=[*map(of_function, image.functions), *map(of_table, tables)])
