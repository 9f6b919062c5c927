"""The rtl target through the real command: LZP24's sweeps, with and without synthesis, and its traces."""

import tempfile
from pathlib import Path

from benchmarks.report import figure, timed_sweep
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_worker.execute import execute

LARGEST = ("b2a-modp", "--variant", "bc22-bitsliced", "--shares", "11", "--set", "modulus=65521")
TRACES = 1_000_000


def _traces_per_second() -> float:
    bench = {"family": "a2b", "variants": "lzp24-carry-save", "shares": 3, "params": {"bits": 32}}
    leakage = {"traces": TRACES, "test_order": 2, "models": "toggle"}
    config = parse_config({"bench": bench | {"target": "rtl", "synthesis": False, "leakage": leakage}})
    result = execute(expand(config).runs[0], {}).result
    if result.leakage is None:
        raise RuntimeError(result.error)
    return TRACES / result.leakage.processor_seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        simulated = timed_sweep(home, "lzp24-table1")
        cold, cached = timed_sweep(home, "lzp24-table2"), timed_sweep(home, "lzp24-table2")
        table_4 = timed_sweep(home, "lzp24-table4")
        largest = timed_sweep(home, *LARGEST, "--target", "rtl")
    if not all(result["luts"] for result in cached.results):
        raise RuntimeError("there is no Yosys")
    figure(f"LZP24 Table 1, {len(simulated.results)} designs, simulated", simulated.seconds, "s", at_most=120)
    figure(
        "The same with synthesis (Table 2), cold",
        cold.seconds,
        "s",
        beside=cold.results[0]["toolchain_version"],
    )
    ratio = f"{cold.seconds / cached.seconds:.1f} times as fast as cold"
    figure("The same with cached synthesis", cached.seconds, "s", beside=ratio)
    figure(f"LZP24 Table 4, {len(table_4.results)} designs, simulated", table_4.seconds, "s")
    size = f"{largest.results[0]['flip_flops']:,} flip-flops, {largest.peak_megabytes:.0f} MB"
    figure("B2A modulo 65521 at 11 shares, with synthesis", largest.seconds, "s", beside=size)
    figure("Traces of the 32-bit carry-save A2B at 3 shares, order 2", _traces_per_second() / 1000, "k/s")


if __name__ == "__main__":
    main()
