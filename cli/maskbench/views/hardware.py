"""The leaks of a circuit."""

from maskbench.terminal import Column, print_line, print_table
from maskbench_core.analyses.leakage.probing import ProbingReport
from maskbench_core.analyses.leakage.report import LeakageReport


def probing_summary(probing: ProbingReport | None) -> str:
    if probing is None or probing.skipped:
        return "too large" if probing else "-"
    return f"{probing.flaw_count or 'none'} of {probing.probes:,} leak"


def print_leaks(report: LeakageReport, most: int) -> None:
    if leaks := report.leaks[:most]:
        print_table(
            [
                Column("clock", [str(leak.step) for leak in leaks], numeric=True),
                Column(
                    "with",
                    [str(leak.paired_with.address) if leak.paired_with else "" for leak in leaks],
                    True,
                ),
                Column("order", [str(leak.order) for leak in leaks], numeric=True),
                Column("t", [f"{leak.t:.1f}" for leak in leaks], numeric=True),
                Column("toggles of", [leak.part for leak in leaks]),
                Column("in", [leak.function or "" for leak in leaks]),
            ]
        )
    flaws = report.probing.flaws[:most] if report.probing else []
    for flaw in flaws:
        print_line(f"a probe on the wire into {flaw.wire} sees {', '.join(flaw.sees)}")
    found = report.leak_count + (report.probing.flaw_count if report.probing else 0)
    if left_out := found - len(leaks) - len(flaws):
        print_line(f"{left_out:,} more; --show lists them", "dim")
