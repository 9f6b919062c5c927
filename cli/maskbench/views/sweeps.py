"""A sweep's plan and its results, as tables or JSON."""

from collections.abc import Sequence
from typing import Any

from maskbench.terminal import print_json, say
from maskbench.views import tables
from maskbench_core.papers.kem_rows import published_components
from maskbench_core.papers.published import published_for
from maskbench_core.records.results import Result
from maskbench_core.records.specs import RunAxes
from maskbench_core.sweeps.expansion import Sweep


def show_plan(sweep: Sweep, as_json: bool) -> None:
    if as_json:
        print_json(
            [
                spec.model_dump(mode="json", include=set(RunAxes.model_fields))
                | {"status": "unsupported" if spec.unsupported else None, "error": spec.unsupported}
                for spec in sweep.runs
            ]
        )
    else:
        tables.print_plan(sweep.runs)
    unsupported = sum(bool(spec.unsupported) for spec in sweep.runs)
    say(f"{len(sweep.runs)} runs, of which {unsupported} unsupported")


def _with_published(result: Result) -> dict[str, Any]:
    published = {"published": published_for(result), "published_components": published_components(result)}
    return result.model_dump(mode="json") | published


def show_results(results: Sequence[Result], as_json: bool, components: bool) -> None:
    if as_json:
        print_json([_with_published(result) for result in results])
        return
    tables.print_results(results)
    for result in results if components or len(results) == 1 else []:
        tables.print_components(result)
