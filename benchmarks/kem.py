"""Whole decapsulations: the time of a cold sweep, and modelled cycles and stack beside BC22's."""

import tempfile
from pathlib import Path
from typing import Any

from benchmarks.report import figure, timed_sweep

#: By shares: the stack of pqm4_masked's Kyber768, the code of BC22, under our model.
BC22_STACK_BYTES = {2: 12_100, 3: 16_400, 4: 20_500}


def _report_cycles(title: str, results: list[dict[str, Any]]) -> None:
    for result in results:
        (published,) = (each for each in result["published"] if each["source"] == "BC22")
        beside = f"modelled {result['cycles']:,}, published {published['value']:,.0f}"
        name = f"{title} at {result['shares']} shares, cycles over BC22's"
        figure(name, published["ratio"], "times", at_most=1, beside=beside)


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        kyber = timed_sweep(Path(home), "kyber768", "--variant", "bc22", "--shares", "2-16")
        saber = timed_sweep(Path(home), "saber", "--variant", "bc22", "--shares", "2-16")
    figure("Kyber768 at 2 to 16 shares, cold", kyber.seconds, "s", at_most=120)
    figure("Saber at 2 to 16 shares, after that", saber.seconds, "s")
    _report_cycles("Kyber768", kyber.results)
    _report_cycles("Saber", saber.results)
    for result in kyber.results:
        if theirs := BC22_STACK_BYTES.get(result["shares"]):
            name = f"Kyber768 at {result['shares']} shares, stack over BC22's"
            beside = f"{result['stack_bytes']:,} bytes against {theirs:,}"
            figure(name, result["stack_bytes"] / theirs, "times", at_most=1.1, beside=beside)


if __name__ == "__main__":
    main()
