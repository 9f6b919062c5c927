"""Proofs as tables, and for each run its probes or its assumptions."""

from collections.abc import Sequence

from maskbench.terminal import Column, print_line, print_table
from maskbench.views.places import brief, source_of
from maskbench.views.tables import by_family, describe, failure_note, row_name
from maskbench_core.analyses.leakage.report import Place
from maskbench_core.analyses.proof.notions import has_all, models_in_words
from maskbench_core.analyses.proof.report import Assumption, ProofReport, Sighting, title_of
from maskbench_core.records.results import Result


def _at(place: Place) -> str:
    return f"{place.address:08x} {place.in_words}"


def _print_probes(probes: Sequence[Sighting]) -> None:
    earlier = [brief(each.earlier, each) if each.earlier else "" for each in probes]
    print_table(
        [
            Column("address", [f"{each.address:08x}" for each in probes]),
            Column("instruction", [each.text for each in probes]),
            Column("function", [each.function or "" for each in probes]),
            Column("line", [source_of(each) for each in probes]),
            Column("model", [each.model for each in probes]),
            Column("on", [each.part for each in probes]),
            *[Column("after", earlier)] * any(earlier),
            Column("sees", [each.sees for each in probes]),
        ]
    )


def _print_assumptions(assumptions: Sequence[Assumption], said: set[str]) -> None:
    """A sweep's proofs share most of theirs, which are spelt out once."""
    print_line("It assumes:")
    repeated = [each.name for each in assumptions if each.model_dump_json() in said]
    for each in assumptions:
        if (key := each.model_dump_json()) not in said:
            said.add(key)
            print_line(f"  {each.name}: {each.text}" + (f" [{each.citation}]" if each.citation else ""))
            for place in each.places:
                print_line(f"    {_at(place)}", "dim")
    if repeated:
        print_line(f"  {', '.join(repeated)}: as above")


def _print_report(result: Result, report: ProofReport, where: str, said: set[str]) -> None:
    scope = f"{title_of(report.notion)} {result.proof} at order {report.order}"
    print_line()
    print_line(f"{where}: {scope} {models_in_words(report.models)}", "bold")
    print_line(f"{report.reason[:1].upper()}{report.reason[1:].rstrip('.')}.")
    if report.place:
        print_line(f"It gave up at {_at(report.place)}")
    if report.probes:
        _print_probes(report.probes)
    if report.outputs:
        print_line(f"Seen with the output shares {', '.join(report.outputs)}")
    if report.assumptions:
        _print_assumptions(report.assumptions, said)


def _cells(report: ProofReport | None) -> tuple[str, ...]:
    if report is None:
        return ("-",) * 4
    models = "all" if has_all(report.models) else ",".join(report.models)
    return title_of(report.notion), str(report.order), models, f"{report.processor_seconds:,.1f}"


def _style(result: Result) -> str:
    return "red" if result.is_finding else "yellow" if result.is_undecided else "" if result.proof else "dim"


def print_proofs(all_results: Sequence[Result]) -> None:
    said: set[str] = set()
    for results in by_family(all_results):
        common, columns = describe(results, [result for result in results if result.toolchain_version])
        print_line(f"{results[0].family} (modelled): {common}", "bold")
        notions, orders, models, seconds = zip(*(_cells(each.proof_report) for each in results), strict=True)
        # Only a run with one share is measured and not judged.
        outcomes = [
            {"ok": "unmasked"}.get(each.verdict_or_status, each.verdict_or_status) for each in results
        ]
        print_table(
            [
                *(each for each in columns if each.header != "order"),
                Column("proof", outcomes),
                Column("notion", notions),
                Column("order", orders, numeric=True),
                Column("models", models),
                Column("seconds", seconds, numeric=True, optional=True),
            ],
            list(map(_style, results)),
        )
        for note in dict.fromkeys(note for result in results for note in result.notes):
            print_line(note, "yellow")
        failures = {failure_note(each, columns, row): each for row, each in enumerate(results) if each.error}
        for note, result in failures.items():
            print_line(note, _style(result))
        for row, result in enumerate(results):
            if result.proof_report:
                _print_report(result, result.proof_report, row_name(columns, row), said)
        print_line()
    if any(result.proof == "proved" for result in all_results):
        print_line("A proof holds for this image, in these models. It says nothing more of silicon.", "dim")
