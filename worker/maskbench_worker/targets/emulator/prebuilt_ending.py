"""Tells firmware that has given up from firmware that has finished. Both tend to end in an empty loop."""

import re
from collections import Counter

from maskbench_worker.emulator.machine import THUMB, OpenCalls
from maskbench_worker.image.elf import Image
from maskbench_worker.image.inlining import inlined_functions

#: What C libraries, compilers and vendors' code call when they give up, and what that means.
_GIVING_UP = {
    name: meaning
    for meaning, names in {
        "an assertion failed": "__assert_func __assert_fail __assert __assert_no_args __aeabi_assert "
        "assert_failed assert_post_action vAssertCalled",
        "a buffer overflowed": "__stack_chk_fail __stack_chk_fail_local __chk_fail",
        "the firmware aborted": "abort panic Error_Handler _Error_Handler z_fatal_error rust_begin_unwind "
        "__cxa_pure_virtual _ZSt9terminatev",
    }.items()
    for name in names.split()
}
#: What the C libraries print as they do so.
_LAST_WORDS = {
    "an assertion failed": re.compile(r"""assertion ".*" failed: file |: Assertion [`'].*' failed"""),
    "a buffer overflowed": re.compile(r"\*\*\* (stack smashing|buffer overflow) detected \*\*\*"),
}
#: The vectors of NMI, HardFault, MemManage, BusFault and UsageFault.
_FAULT_VECTORS = range(2, 7)


def why_it_gave_up(image: Image, calls: OpenCalls, pc: int, table: int | None, output: str) -> str | None:
    """None if nothing shows that it did. `table` is the vector table of an image that was booted."""
    entries = list(dict.fromkeys([*calls.entries, _start_of(image, pc)]))
    # A linker may fold `_exit` and `abort` into one loop, which then says nothing.
    telling = [entry for entry in entries if "_exit" not in _names_at(image, entry)]
    inlined = inlined_functions(image.elf, [*calls.sites, pc]) if image.elf else []
    names = [*(name for entry in telling for name in _names_at(image, entry)), *inlined]
    for meaning in dict.fromkeys(_GIVING_UP.values()):
        if culprit := next((name for name in names if _GIVING_UP.get(name) == meaning), None):
            return f"{meaning} ({culprit})"
    for handler, vectors in _fault_handlers(image, table).items():
        if handler in telling or not _names_at(image, handler).isdisjoint(inlined):
            # Small start-up files have one loop for every fault, and also for when main returns.
            if vectors > 1 and _is_past_main(
                image, [entry for entry in entries if entry != handler], inlined
            ):
                continue
            return f"it entered its fault handler ({image.name_at(handler)})"
    last_line = output.rstrip().rpartition("\n")[2][:1000]
    return next((meaning for meaning, words in _LAST_WORDS.items() if words.search(last_line)), None)


def _start_of(image: Image, pc: int) -> int:
    function = image.function_at(pc)
    return function.address if function else pc


def _names_at(image: Image, address: int) -> set[str]:
    """Without the suffix of a copy that the compiler has specialised."""
    symbols = (each for each in image.all_symbols if each.is_code and each.address == address)
    return {symbol.name.partition(".")[0] for symbol in symbols}


def _fault_handlers(image: Image, table: int | None) -> Counter[int]:
    """With how many of the faults' vectors lead to each."""
    if table is None:
        return Counter()
    words = [
        int.from_bytes(image.read(table + 4 * number, 4), "little") for number in range(_FAULT_VECTORS.stop)
    ]
    handlers = (words[number] for number in _FAULT_VECTORS)
    return Counter(word & ~THUMB for word in handlers if word & THUMB and word != words[1])


def _is_past_main(image: Image, entries: list[int], inlined: list[str]) -> bool:
    if "main" in inlined:
        return False
    if "main" in image.symbols:
        return image.symbols["main"].address not in entries
    return len(entries) == 1
