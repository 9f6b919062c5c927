"""Leakage verdicts as tables, and each run's leaks by instruction."""

from collections.abc import Sequence
from itertools import groupby

from maskbench.terminal import Column, print_line, print_table
from maskbench.views import hardware
from maskbench.views.places import brief, source_of
from maskbench.views.tables import by_family, coverage_notes, describe, failure_note, row_name
from maskbench_core.analyses.leakage.report import MOMENTS, Leak, LeakageReport, TimingDependence
from maskbench_core.records.results import Result

_EXTENTS = {True: "partial", False: "whole", None: "-"}
_DEPENDENCES = {
    "secret": ("Not constant-time: these depend on the secret", "red"),
    "share": ("These depend on a share, and no dependence on the secret was found", "yellow"),
    "mask": ("These depend on fresh masks alone, as in rejection sampling", "dim"),
}


def _cause(leak: Leak) -> str:
    causes = [f"after {brief(leak.earlier, leak)}"] if leak.earlier else []
    if leak.order > 1 and not leak.paired_with:
        causes.insert(0, f"in its {MOMENTS[leak.order - 1]}")
    if pair := leak.paired_with:
        causes.append(f"paired with {pair.model} {pair.part} of {brief(pair, leak)}")
    return "; ".join(causes)


def _print_leaks(report: LeakageReport, most: int) -> None:
    """The strongest, function by function in the order in which they run."""
    shown = sorted(report.leaks[:most], key=lambda leak: leak.address)
    functions = [list(leaks) for _, leaks in groupby(shown, key=lambda leak: leak.function)]
    for leaks in sorted(functions, key=lambda leaks: min(leak.step for leak in leaks)):
        print_line(f"in {leaks[0].function or 'code without a symbol'}:")
        print_table(
            [
                Column("address", [f"{leak.address:08x}" for leak in leaks]),
                Column("line", [source_of(leak) for leak in leaks]),
                Column("instruction", [leak.text for leak in leaks]),
                Column("model", [leak.model for leak in leaks]),
                Column("on", [leak.part for leak in leaks]),
                Column("order", [str(leak.order) for leak in leaks], numeric=True),
                Column("t", [f"{leak.t:.1f}" for leak in leaks], numeric=True),
                Column("times", [f"{leak.executions:,}" for leak in leaks], numeric=True),
                Column("", [_cause(leak) for leak in leaks]),
            ]
        )
    if left_out := report.leak_count - len(shown):
        print_line(f"{left_out:,} more; --show lists up to {len(report.leaks)}. All are in:", "dim")
        print_line(" ".join(report.leaking), "dim")


def _print_timing(dependences: Sequence[TimingDependence], most: int) -> None:
    for cause, (title, style) in _DEPENDENCES.items():
        found = [each for each in dependences if each.depends_on == cause]
        if found:
            print_line(f"{title} ({len(found)}):", style)
        for each in found[:most]:
            print_line(
                f"  {each.kind}: {each.address:08x} {each.text} in {each.function} {source_of(each)}", style
            )


def _number(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value, spec)


def print_verdicts(all_results: Sequence[Result], most: int) -> None:
    for results in by_family(all_results):
        common, columns = describe(results, [result for result in results if result.toolchain_version])
        print_line(f"{results[0].family} (modelled): {common}", "bold")
        verdicts = [each.verdict_or_status for each in results]
        reports = [result.leakage for result in results]
        marks, footnotes = coverage_notes([each.covers for each in results])
        is_hardware = results[0].runs_on.is_circuit
        cost = "latency" if is_hardware else "cycles"
        probes = [hardware.probing_summary(each.probing if each else None) for each in reports]
        print_table(
            [
                *columns,
                Column(cost, [_number(getattr(result, cost), ",") for result in results], numeric=True),
                Column("verdict", verdicts),
                Column(
                    "test", [_EXTENTS[each.partial] + mark for each, mark in zip(results, marks, strict=True)]
                ),
                Column("max |t|", [_number(result.max_t, ".1f") for result in results], numeric=True),
                Column("threshold", [_number(result.threshold, ".1f") for result in results], numeric=True),
                Column(
                    "leaks",
                    [f"{each.leak_count:,}" if each and each.tests else "-" for each in reports],
                    numeric=True,
                ),
                *([Column("glitch probes", probes)] if set(probes) != {"-"} else []),
            ],
            ["red" if result.is_finding else "" if result.verdict else "dim" for result in results],
        )
        for footnote in footnotes:
            print_line(footnote, "dim")
        for note in dict.fromkeys(note for result in results for note in result.notes):
            print_line(note, "yellow")
        for reason in {each.probing.skipped for each in reports if each and each.probing} - {None}:
            print_line(f"glitch probes: {reason}", "yellow")
        said = set()
        for row, result in enumerate(results):
            where = row_name(columns, row)
            if result.is_unassessed:
                print_line(f"not assessed ({where}): {result.error}", "red")
            elif result.error and (note := failure_note(result, columns, row)) not in said:
                said.add(note)
                print_line(note, "red" if result.is_finding else "dim")
            if (report := result.leakage) and (report.leaking or report.timing):
                print_line()
                print_line(where, "bold")
                (hardware.print_leaks if is_hardware else _print_leaks)(report, most)
                _print_timing(report.timing, most)
        print_line()
    if any(result.verdict == "none_found" for result in all_results):
        print_line("none_found holds for these traces and models only. It is no substitute for a lab.", "dim")
