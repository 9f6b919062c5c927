"""The papers' tables beside the stored results that did the same work."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from maskbench_backend.models import ResultFilter
from maskbench_backend.services import plots, runs, workers
from maskbench_backend.services.context import Service
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.model import Record
from maskbench_core.papers.kem_rows import ROWS, paper_rows
from maskbench_core.papers.published import (
    Match,
    PublishedFigure,
    PublishedRow,
    build_distance,
    mapping,
    published_for,
    published_rows,
    set_up_differences,
)
from maskbench_core.reading.flags import LTO
from maskbench_core.records.metrics import METRICS
from maskbench_core.records.results import Provenance, Result
from maskbench_core.records.targets import RTL
from maskbench_core.sweeps.config import DEFAULT_PROFILE, Config, parse_config

_MOST_RESULTS = 50_000


class Comparison(Record):
    """A stored result beside a paper's figure for the same work."""

    run_id: int
    #: The result's value of the figure's metric.
    value: int
    provenance: Provenance
    figure: PublishedFigure


class CellResult(Record):
    run_id: int
    value: int
    provenance: Provenance
    #: Over the paper's value, unless that is zero.
    ratio: float | None
    #: How the paper's set-up departs from the run's.
    differences: list[str]


class PaperCell(Record):
    row: PublishedRow
    #: Whether some run of the catalogue does the same work.
    comparable: bool
    #: Of the stored results, the one whose set-up is closest to the paper's, and then the newest.
    ours: CellResult | None


class PaperTable(Record):
    source: str
    table: str
    cells: list[PaperCell]
    #: The sweep that fills every comparable cell.
    config: Config | None
    #: How many runs that is.
    runs: int


def _compared(service: Service, wanted: ResultFilter) -> Iterator[tuple[Result, Comparison]]:
    families = {match.family for match in mapping().match}
    families &= set(wanted.family or families)
    if not families:
        return
    narrowed = wanted.model_copy(update={"family": sorted(families)})
    for point in plots.points_of(service, narrowed, _MOST_RESULTS)[0]:
        result = Result.model_construct(status="ok", **point)
        for figure in published_for(result):
            value = getattr(result, figure.metric)
            yield (
                result,
                Comparison(run_id=point["run_id"], value=value, provenance=result.provenance, figure=figure),
            )


def comparisons(service: Service, wanted: ResultFilter) -> list[Comparison]:
    """For the results that a plot of `wanted` has. LZP24 prints a circuit's latency and randomness twice."""
    distinct: dict[object, Comparison] = {}
    for index, (result, each) in enumerate(_compared(service, wanted)):
        distinct.setdefault((each.run_id, each.figure.metric) if result.runs_on.is_circuit else index, each)
    return list(distinct.values())


def _matches(row: PublishedRow) -> list[Match]:
    return [match for match in mapping().match if row.metric in Result.model_fields and match.selects(row)]


def _place(cell: PublishedRow | PublishedFigure) -> tuple[object, ...]:
    return cell.source, cell.table, cell.metric, cell.randomness_source, cell.value


def _closest(row: PublishedRow, candidates: Sequence[tuple[Result, Comparison]]) -> CellResult | None:
    """Two cells of a table may hold the same number, so the case must be the row's too."""
    same = [
        (len(set_up_differences(result, match, row)), build_distance(result, row), comparison)
        for result, comparison in candidates
        for match in _matches(row)
        if (result.family, result.variant) == (match.family, match.variants[row.variant])
        and str(result.shares) == row.shares
        and match.params_of(row).items() <= result.params.items()
        and match.bindings.items() <= result.bindings.items()
    ]
    if not same:
        return None
    *_, best = min(same, key=lambda each: (*each[:2], -each[2].run_id))
    return CellResult(**best.model_dump(), ratio=best.figure.ratio, differences=best.figure.differences)


def _bench(row: PublishedRow, variants: set[tuple[str, str]], toolchains: set[str]) -> dict[str, Any] | None:
    """The paper's set-up for this row, as nearly as catalogue and workers allow, without the shares."""
    for match in _matches(row):
        if (match.family, match.variants[row.variant]) in variants:
            case = {
                "family": match.family,
                "variants": match.variants[row.variant],
                "params": match.params_of(row),
                "bindings": match.bindings | match.papers_bindings,
            }
            if match.hardware:
                return case | {
                    "target": RTL.name,
                    "synthesis": row.metric in METRICS and METRICS[row.metric].needs_synthesis,
                }
            platform = mapping().platforms.get(row.platform)
            randomness = mapping().randomness.get(row.randomness_source)
            return case | {
                "profile": platform.profiles[0] if platform else DEFAULT_PROFILE,
                "rng": randomness.rngs[0] if randomness else "trng",
                "toolchain": row.toolchain if row.toolchain in toolchains else None,
                "flags": [flag for flag in row.flags if flag != LTO],
            }
    return None


def _config(name: str, rows: Sequence[tuple[PublishedRow, dict[str, Any] | None]]) -> Config | None:
    benches: dict[str, dict[str, Any]] = {}
    needs_area = any(bench and bench.get("synthesis") for _, bench in rows)
    for row, bench in rows:
        if bench:
            bench = bench | {"synthesis": True} if needs_area else bench
            benches.setdefault(repr(bench), bench | {"shares": []})["shares"].append(row.shares)
    return parse_config({"name": name, "bench": list(benches.values())}) if benches else None


def _column(row: PublishedRow) -> tuple[str, ...]:
    return row.subject, row.variant, row.shares, row.metric


def _with_components(service: Service, cells: list[PaperCell]) -> list[PaperCell]:
    """The parts of a decapsulation come from the run that stands beside its total."""
    totals = {
        _column(cell.row): cell for cell in cells if cell.comparable and cell.row.component == "decapsulation"
    }

    @cache
    def parts(run_id: int, source: str, metric: str) -> dict[str, int]:
        result = runs.get_run(service, run_id).result
        return paper_rows(result.components, source, metric) if result and result.components else {}

    def filled(cell: PaperCell) -> PaperCell:
        row, ours = cell.row, cell.ours
        total = totals.get(_column(row))
        if total is None or row.component not in ROWS.get(row.source, {}):
            return cell
        whole = total.ours
        if whole and (value := parts(whole.run_id, row.source, row.metric).get(row.component)) is not None:
            ratio = value / row.value if row.value else None
            ours = CellResult.model_validate(whole.model_dump() | {"value": value, "ratio": ratio})
        return PaperCell(row=row, comparable=True, ours=ours)

    return [filled(cell) for cell in cells]


def tables(service: Service) -> list[PaperTable]:
    candidates = defaultdict(list)
    for result, comparison in _compared(service, ResultFilter()):
        candidates[_place(comparison.figure)].append((result, comparison))
    families = load_catalogue().families.values()
    variants = {(family.name, variant) for family in families for variant in family.variants}
    offers = [each.offer for each in workers.list_workers(service) if each.alive]
    toolchains: set[str] = {name for offer in offers for name in offer.toolchains}
    by_table = defaultdict(list)
    for row in published_rows():
        by_table[row.source, row.table].append((row, _bench(row, variants, toolchains)))
    return [
        PaperTable(
            source=source,
            table=table,
            cells=_with_components(
                service,
                [
                    PaperCell(row=row, comparable=bool(bench), ours=_closest(row, candidates[_place(row)]))
                    for row, bench in rows
                ],
            ),
            config=(config := _config(f"{source} Table {table}", rows)),
            runs=sum(len(each.share_counts) for each in config.bench) if config else 0,
        )
        for (source, table), rows in sorted(by_table.items())
    ]
