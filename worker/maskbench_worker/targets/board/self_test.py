"""Judges firmware/runtime/self_test.S, which every run starts with."""

import struct
from collections.abc import Sequence
from functools import reduce
from operator import and_, or_

from maskbench_core.chips.boards import BoardError
from maskbench_worker.failure import RunFailedError
from maskbench_worker.targets.board.firmware import Firmware

_ROUNDS, _ADDITIONS, _WORDS = 1000, 31, 48
#: A taken branch takes two to four cycles on any Cortex-M4.
_FEWEST_CYCLES, _MOST_CYCLES = _ROUNDS * (_ADDITIONS + 3), _ROUNDS * (_ADDITIONS + 5) + 100
#: Over six standard deviations: a sound generator fails once in a billion tests.
_MAX_BIAS_BITS = 120
_WORD = 0xFFFF_FFFF


def judge_loop(returned: int, cycles: int, wait_states: int) -> str | None:
    most = _MOST_CYCLES * (1 + wait_states)
    if returned != _ROUNDS * _ADDITIONS:
        return f"a loop of {_ROUNDS * _ADDITIONS:,} additions made {returned:,}"
    if not _FEWEST_CYCLES <= cycles <= most:
        return f"a loop of {_FEWEST_CYCLES:,} to {most:,} cycles was counted as {cycles:,}"
    return None


def judge_words(words: Sequence[int]) -> str | None:
    ones, bits = sum(word.bit_count() for word in words), 32 * len(words)
    # One pair in four million tests is equal by chance.
    if len(set(words)) < len(words) - 1:
        return f"the RNG repeats itself: {len(words)} words, {len(set(words))} distinct"
    if stuck := reduce(and_, words) | ~reduce(or_, words) & _WORD:
        return f"the RNG's bits {stuck:#010x} never change"
    if abs(ones - bits // 2) > _MAX_BIAS_BITS:
        return f"the RNG is biased: {ones:,} of {bits:,} bits were ones"
    return None


def _draw(firmware: Firmware) -> tuple[int, ...]:
    # Every image that fits has this much stack.
    buffer = firmware.address("mb_stack_limit")
    firmware.set_argument(buffer)
    firmware.run("mb_board_draw")
    return struct.unpack(f"<{_WORDS}I", firmware.link.read(buffer, 4 * _WORDS))


def self_test(firmware: Firmware) -> None:
    """Boots the firmware, and raises BoardError unless the core, its counter and its RNG work."""
    firmware.boot()
    try:
        loop = firmware.run("mb_board_known_loop")
        problem = judge_loop(loop.value, loop.cycles, firmware.profile.flash_wait_states)
        if firmware.uses_rng:
            firmware.check_rng()
            problem = problem or judge_words(_draw(firmware))
    except RunFailedError as failure:
        problem = failure.message.replace("still running", "the RNG gave no word")
    if problem:
        raise BoardError(f"the self-test failed: {problem}")
