"""Whole sweeps through the real command: cold, with cached builds, and the memory that they take."""

import tempfile
from pathlib import Path

from benchmarks.report import figure, timed_sweep
from maskbench_core.catalogue.loading import load_catalogue

#: The variants that cannot serve their family's default parameters.
OFF_DEFAULTS = """
[[bench]]
family = "a2b-modp"
variants = "dan22-one-hot"
params = { modulus = 3375 }

[[bench]]
family = "compress"
variants = "dan22-one-hot"
params = { bits = 1 }

[[bench]]
family = "compare"
variants = "hybrid"
params = { scheme = "kyber768" }
"""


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
        (config := Path(home) / "every-gadget.toml").write_text(
            f"[[bench]]\nfamily = {gadgets!r}\n{OFF_DEFAULTS}"
        )
        every = timed_sweep(Path(home), str(config))
    ran = sum(result["status"] == "ok" for result in every.results)
    variants = {(result["family"], result["variant"]) for result in every.results}
    if left_out := variants - {(each["family"], each["variant"]) for each in every.results if each["cycles"]}:
        raise RuntimeError(f"the sweep did not run {sorted(left_out)}")
    figure(f"Every gadget variant at 2 to 4 shares, {ran} runs, cold", every.seconds, "s", at_most=180)
    peak = max(sweep.peak_megabytes for sweep in (cold, cached, every))
    figure("Largest process during these sweeps", peak, "MB", at_most=300)


if __name__ == "__main__":
    main()
