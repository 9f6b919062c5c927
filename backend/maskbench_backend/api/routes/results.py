"""Searching, plotting and exporting results."""

from typing import Annotated, Literal

from fastapi import Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field
from pydantic_core import to_json

from maskbench_backend.api.dependencies import TheService, scoped_router
from maskbench_backend.api.problems import problems
from maskbench_backend.api.routes.runs import attachment
from maskbench_backend.models import (
    MAX_PAGE_SIZE,
    PAGE_SIZE,
    Facets,
    Labels,
    Pending,
    Plot,
    ResultFilter,
    ResultPage,
    Text,
)
from maskbench_backend.services import export, follow_ups, plots, results

reading = scoped_router("read", "results")


class SortedQuery(ResultFilter):
    sort: Annotated[
        str,
        Field(description="With `-` in front, descending", json_schema_extra={"enum": list(results.SORTS)}),
    ] = "run_id"


class PageQuery(SortedQuery):
    cursor: Annotated[str | None, Field(max_length=2000, description="The `next` of the page before")] = None
    limit: Annotated[int, Field(ge=1, le=MAX_PAGE_SIZE)] = PAGE_SIZE


class ExportQuery(SortedQuery):
    format: Literal["csv", "json"] = "csv"


class PlotQuery(ResultFilter):
    field: Annotated[list[Text], Field(description="More fields for `extra`, such as `components`")] = []
    limit: Annotated[int, Field(ge=1, le=50_000)] = 20_000


class LabelledResults(ResultPage):
    #: By run.
    labels: dict[int, Labels]


@reading.get("/results")
def list_results(service: TheService, query: Annotated[PageQuery, Query()]) -> LabelledResults:
    """Repeat a filter to allow several values. The default order is that of the sweeps."""
    page = results.list_results(service, query, query.sort, query.cursor, query.limit)
    labels = results.labels_by_run(service, [each.run_id for each in page.items])
    return LabelledResults(**dict(page), labels=labels)


_EXPORTS = {
    "text/csv": {"schema": {"type": "string"}},
    "application/json": {"schema": {"type": "array", "items": {"$ref": "#/components/schemas/StoredResult"}}},
}


@reading.get("/results/export", response_class=Response, responses={200: {"content": _EXPORTS}})
def export_results(service: TheService, query: Annotated[ExportQuery, Query()]) -> Response:
    """Every matching result, streamed."""
    # Anything wrong with the query shows now, while the status can still say so.
    results.list_results(service, query, query.sort, limit=1)
    batches = results.result_batches(service, query, query.sort)
    write, kind = (
        (export.as_csv, "text/csv") if query.format == "csv" else (export.as_json, "application/json")
    )
    return StreamingResponse(write(batches), headers=attachment(f"results.{query.format}"), media_type=kind)


@reading.get("/results/plot", response_model=Plot)
def get_plot(service: TheService, query: Annotated[PlotQuery, Query()]) -> Response:
    """Every `ok` result of the named jobs or runs, or else the newest of each case and environment."""
    return Response(
        to_json(plots.plot(service, query, query.field, query.limit)), media_type="application/json"
    )


@reading.get("/results/pending")
def get_pending(service: TheService, query: Annotated[ResultFilter, Query()]) -> Pending:
    """The jobs that may yet add results of these families, or of these jobs."""
    return plots.pending(service, query)


@reading.get("/results/follow-up", responses=problems(404))
def get_follow_up(
    service: TheService, query: Annotated[follow_ups.FollowUpQuery, Query()]
) -> follow_ups.FollowUp:
    """The sweep that gives these runs what a view lacks, and is in all else the same work."""
    return follow_ups.follow_up(service, query)


@reading.get("/results/facets")
def get_facets(service: TheService, query: Annotated[ResultFilter, Query()]) -> Facets:
    """The values that each filter has among the matching results."""
    return results.facets(service, query)
