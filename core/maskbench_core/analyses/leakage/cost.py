"""What a leakage test will cost, before it starts, and how much of it can be afforded."""

from collections.abc import Callable
from math import ceil

from maskbench_core.analyses.leakage.report import (
    MAX_EXPORT_BYTES,
    MODELS,
    USUAL_WINDOW,
    AskedTest,
    LeakageTest,
)

#: Samples that one pass over the traces keeps sums for, by `float_powers`. It bounds the memory.
_SAMPLES_PER_PASS = {0: 8 << 20, 4: 4 << 20, 6: 3 << 20}
PAIRS_PER_PASS = 8 << 20
#: With more, a class's sum of fourth powers could leave 32 bits.
_MOST_TRACES_IN_WHOLE_NUMBERS = 2 * 0xFFFF
#: In instructions or clocks. All pairs of such a call take a few seconds.
_SHORT_CALL = 400
_USUAL_SAMPLES_PER_INSTRUCTION = 5
#: Nanoseconds for one trace, on a core with AVX2: for dealing and checking it, and then for each
#: instruction executed, sample summed (by `float_powers`) and pair.
_TRACE_NS, _INSTRUCTION_NS, _PAIR_NS = 40_000, 1.0, 0.09
_SAMPLE_NS = {0: 0.35, 4: 1.0, 6: 1.3}


def settle(asked: AskedTest, shares: int, steps: int, seconds: Callable[[LeakageTest], float]) -> LeakageTest:
    """The most searching test within `max_seconds` that keeps to what was asked, or else the cheapest."""
    orders = [asked.test_order] if asked.test_order else [2, 1] if shares > 2 else [1]
    windows = [USUAL_WINDOW if asked.window is None else asked.window]
    if asked.window is None and USUAL_WINDOW < steps <= _SHORT_CALL:
        windows.insert(0, steps)
    tests = [asked.at(order, window) for order in orders for window in windows[-1 if order == 1 else 0 :]]
    return next((test for test in tests if seconds(test) <= asked.max_seconds), tests[-1])


def float_powers(test: LeakageTest) -> int:
    """How many powers of each sample are summed as floats. With 0, four are summed as whole numbers."""
    is_whole = test.moments == 2 and not test.noise and test.traces <= _MOST_TRACES_IN_WHOLE_NUMBERS
    return 0 if is_whole else 2 * test.moments


def samples_per_pass(test: LeakageTest) -> int:
    return _SAMPLES_PER_PASS[float_powers(test)]


def pair_count(test: LeakageTest, instructions: int, samples: int) -> int:
    if not (test.is_bivariate and instructions):
        return 0
    return round(samples * min(samples / instructions * (test.window + 0.5), samples / 2))


def estimate_seconds(
    test: LeakageTest, executed: int, traced: int | None = None, samples: int | None = None
) -> float:
    """Processor time for a quiet test. Confirming a leak takes as long again."""
    traced = executed if traced is None else traced
    if samples is None:
        samples = traced * _USUAL_SAMPLES_PER_INSTRUCTION * len(test.models) // len(MODELS)
    pairs = pair_count(test, traced, samples)
    running = _TRACE_NS + executed * _INSTRUCTION_NS
    passes = ceil(samples / samples_per_pass(test)) + ceil(pairs / PAIRS_PER_PASS)
    each = passes * running + samples * _SAMPLE_NS[float_powers(test)] + pairs * _PAIR_NS
    return test.traces * (len(test.fixed_secrets) * each + test.export * running) / 1e9


def sample_bytes(test: LeakageTest) -> int:
    """Of an exported sample: int16, or float32 with noise."""
    return 4 if test.noise else 2


def why_refused(
    test: LeakageTest,
    seconds: float,
    samples: int = 0,
    smaller: str = "use fewer traces or models, a smaller batch, or trace only within one function",
) -> str | None:
    if seconds > test.max_seconds:
        return (
            f"the test would take about {seconds:,.0f} s of processor time, and max_seconds is "
            f"{test.max_seconds:,}; raise that, or {smaller}"
        )
    if test.export and (size := test.traces * samples * sample_bytes(test)) > MAX_EXPORT_BYTES:
        return (
            f"{test.traces:,} traces of {samples:,} samples take {size >> 20:,} MiB, and the limit for an "
            f"export is {MAX_EXPORT_BYTES >> 20} MiB; {smaller}"
        )
    return None
