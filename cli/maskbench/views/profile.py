"""Where the cycles of a run went: by call, function, source line or instruction."""

from collections.abc import Iterator, Sequence

from maskbench.terminal import Column, print_line, print_table
from maskbench_core.analyses.profiling import Call, FunctionCost, Listing, RunProfile


def tree_rows(call: Call, roots: set[str], depth: int = 0) -> Iterator[tuple[str, Call]]:
    shown = depth > 0 or call.name in roots
    if shown:
        yield "  " * depth + call.name, call
    for child in call.children:
        yield from tree_rows(child, roots, depth + shown)


def function_rows(whole: RunProfile, chosen: set[str]) -> Iterator[tuple[str, FunctionCost]]:
    return ((cost.name, cost) for cost in whole.functions if cost.name in chosen)


def _costliest(cycles: Sequence[int], limit: int) -> list[int]:
    """Positions, in their own order. Of equal rows the earlier wins, so a callee never lacks its caller."""
    ranked = sorted(range(len(cycles)), key=lambda position: -cycles[position])
    return sorted(ranked[: limit or None])


def _numbers(header: str, values: Sequence[int], optional: bool = False) -> Column:
    return Column(header, [f"{value:,}" for value in values], numeric=True, optional=optional)


def _cycles_and_share(header: str, cycles: Sequence[int], total: int) -> list[Column]:
    shares = [f"{each / max(total, 1):.1%}" for each in cycles]
    return [_numbers(header, cycles), Column("share", shares, numeric=True)]


def _print_rows(columns: Sequence[Column], available: int) -> None:
    print_table(columns)
    if hidden := available - len(columns[0].cells):
        print_line(f"{hidden:,} cheaper rows are left out; --limit 0 shows them.", "dim")


def print_calls(rows: Iterator[tuple[str, Call | FunctionCost]], total: int, limit: int) -> None:
    every = list(rows)
    kept = [every[position] for position in _costliest([cost.cycles for _, cost in every], limit)]
    costs = [cost for _, cost in kept]
    columns = [
        *_cycles_and_share("cycles", [cost.cycles for cost in costs], total),
        _numbers("self", [cost.self_cycles for cost in costs]),
        _numbers("calls", [cost.calls for cost in costs]),
        _numbers("random words", [cost.random_words for cost in costs], optional=True),
        Column("function", [label for label, _ in kept]),
    ]
    _print_rows(columns, len(every))


def _source(file: str | None, line: int | None) -> str:
    return f"{file}:{line}" if file else "-"


def print_lines(listing: Listing, chosen: set[str] | None, limit: int) -> None:
    every = [line for line in listing.lines if chosen is None or line.function in chosen]
    lines = every[: limit or None]
    columns = [
        *_cycles_and_share("cycles", [line.cycles for line in lines], listing.cycles),
        Column("function", [line.function or "-" for line in lines]),
        Column("line", [_source(line.file, line.line) for line in lines]),
    ]
    _print_rows(columns, len(every))


def print_instructions(listing: Listing, chosen: set[str] | None, limit: int) -> None:
    every = [each for each in listing.instructions if chosen is None or each.function in chosen]
    rows = [every[position] for position in _costliest([each.cycles for each in every], limit)]
    columns = [
        Column("address", [f"{each.address:08x}" for each in rows]),
        *_cycles_and_share("cycles", [each.cycles for each in rows], listing.cycles),
        _numbers("executions", [each.executions for each in rows]),
        Column("instruction", [each.text for each in rows]),
        Column("function", [each.function or "-" for each in rows], optional=True),
        Column("line", [_source(each.file, each.line) for each in rows], optional=True),
    ]
    _print_rows(columns, len(every))
