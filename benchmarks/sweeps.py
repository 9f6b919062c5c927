"""Whole sweeps through the real command: cold, with cached builds, and the memory that they take."""

import tempfile
from pathlib import Path

from benchmarks.report import figure, timed_sweep
from maskbench_core.catalogue import load_catalogue


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        cold = timed_sweep(Path(home), "dan22-table2")
        cached = timed_sweep(Path(home), "dan22-table2")
    figure(f"DAn22 Table 2, {len(cold.results)} runs, cold", cold.seconds, "s", at_most=30)
    ratio = f"{cold.seconds / cached.seconds:.1f} times as fast as cold"
    figure("DAn22 Table 2, with cached builds", cached.seconds, "s", at_most=5, beside=ratio)

    gadgets = ",".join(
        family.name for family in load_catalogue().families.values() if family.kind == "gadget"
    )
    with tempfile.TemporaryDirectory() as home:
        every = timed_sweep(Path(home), gadgets, "--shares", "2-4")
    ran = sum(result["status"] == "ok" for result in every.results)
    figure(f"Every gadget variant at 2 to 4 shares, {ran} runs, cold", every.seconds, "s", at_most=180)
    peak = max(sweep.peak_megabytes for sweep in (cold, cached, every))
    figure("Largest process during these sweeps", peak, "MB", at_most=300)


if __name__ == "__main__":
    main()
