"""What a leakage test will cost, before it starts."""

from math import ceil

from maskbench_core.leakage import MAX_EXPORT_BYTES, MODELS, LeakageTest

#: Samples that one pass over the traces keeps sums for, by the test's order. It bounds the memory.
_SAMPLES_PER_PASS = {0: 16 << 20, 1: 8 << 20, 2: 4 << 20, 3: 3 << 20}
PAIRS_PER_PASS = 8 << 20
_USUAL_SAMPLES_PER_INSTRUCTION = 5
#: Nanoseconds for one trace, on a core with AVX2: for dealing and checking it, and then for each
#: instruction executed, sample summed (by the order; 0 is the first without noise) and pair.
_TRACE_NS, _INSTRUCTION_NS, _PAIR_NS = 40_000, 1.0, 0.09
_SAMPLE_NS = {0: 0.3, 1: 0.9, 2: 1.0, 3: 1.3}


def summed_orders(test: LeakageTest) -> int:
    """0 where whole-number sums will do, which are the quickest."""
    return test.test_order if test.test_order > 1 or test.noise else 0


def samples_per_pass(test: LeakageTest) -> int:
    return _SAMPLES_PER_PASS[summed_orders(test)]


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
    passes = ceil(samples / samples_per_pass(test)) + ceil(pairs / PAIRS_PER_PASS) + test.export
    running = passes * (_TRACE_NS + executed * _INSTRUCTION_NS)
    return test.traces * (running + samples * _SAMPLE_NS[summed_orders(test)] + pairs * _PAIR_NS) / 1e9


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
