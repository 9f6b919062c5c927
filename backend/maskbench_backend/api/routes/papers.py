"""The papers' figures, beside stored results."""

from typing import Annotated

from fastapi import Query

from maskbench_backend.api.dependencies import RowId, TheService, scoped_router
from maskbench_backend.api.problems import problems
from maskbench_backend.models import ResultFilter
from maskbench_backend.services import papers, runs
from maskbench_core.papers.published import PublishedFigure, published_for

reading = scoped_router("read", "papers")


@reading.get("/papers")
def list_paper_tables(service: TheService) -> list[papers.PaperTable]:
    """Every table, each cell with the stored result that is closest to it."""
    return papers.tables(service)


@reading.get("/results/published")
def list_comparisons(service: TheService, query: Annotated[ResultFilter, Query()]) -> list[papers.Comparison]:
    """The published figures for the points that `/results/plot` gives with the same filters."""
    return papers.comparisons(service, query)


@reading.get("/runs/{id}/published", responses=problems(404))
def get_published(service: TheService, id: RowId) -> list[PublishedFigure]:
    """The papers' figures for the same work as this run."""
    result = runs.get_run(service, id).result
    return published_for(result) if result else []
