"""Figures, tables, bundles and C libraries."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import ConfigDict, Field

from maskbench_backend.api.dependencies import TheService, scoped_router
from maskbench_backend.api.problems import problems
from maskbench_backend.api.routes.runs import attachment, media
from maskbench_backend.models import Pair, ResultFilter, Text
from maskbench_backend.reports.model import (
    MEDIA_TYPES,
    SUFFIXES,
    Figure,
    FigureFormat,
    ReportQuery,
    Table,
    TableFormat,
)
from maskbench_backend.reports.tables import write_table
from maskbench_backend.services import bundles, libraries, reports
from maskbench_core.errors import BadInputError
from maskbench_core.sweeps.bundles import write_bundle
from maskbench_core.sweeps.config import DEFAULT_PROFILE, parse_config
from maskbench_core.sweeps.library import LibraryOptions

reading = scoped_router("read", "exports")
_FILES = media("The file", *MEDIA_TYPES.values())
_QUERY_KEYS = {"variants": "variant", "params": "param", "bindings": "binding", "flags": "flag"}


def _file(stem: str, format: str, contents: bytes) -> Response:
    return Response(contents, headers=attachment(stem + SUFFIXES[format]), media_type=MEDIA_TYPES[format])


@reading.get("/results/report", response_class=Response, responses=_FILES | problems(404))
def get_report(service: TheService, query: Annotated[ReportQuery, Query()]) -> Response:
    """A view of the compare page as a figure, or its numbers as a table."""
    return _file(query.view, query.format, reports.render(service, query))


@reading.post("/reports/figure", response_class=Response, responses=_FILES | problems(400, 413))
def draw_figure(figure: Figure, format: FigureFormat = "pdf", caption: bool = True) -> Response:
    """Draws the given numbers. The dashboard gets its PDFs from here."""
    from maskbench_backend.reports.drawing import write_figure

    return _file("figure", format, write_figure(figure, format, caption))


@reading.post("/reports/table", response_class=Response, responses=_FILES | problems(400, 413))
def typeset_table(table: Table, format: TableFormat = "latex", label: Text = "") -> Response:
    """Writes the given cells as Markdown, LaTeX or CSV."""
    return _file("table", format, write_table(table, format, label))


_BUNDLE = {
    200: {"description": "The bundle", "content": {"application/json": {"schema": {"type": "object"}}}}
}


@reading.get("/results/bundle", response_class=Response, responses={**_BUNDLE, **problems(404)})  # type: ignore[dict-item]
def get_bundle(service: TheService, query: Annotated[ResultFilter, Query()]) -> Response:
    """The results that `/results/plot` gives, with their inputs, for `maskbench replay`."""
    contents = write_bundle(bundles.make_bundle(service, query))
    return Response(contents, headers=attachment("maskbench-bundle.json"), media_type="application/json")


class LibraryQuery(LibraryOptions):
    model_config = ConfigDict(extra="forbid")

    family: Text
    variant: Text
    shares: int
    param: Annotated[list[Pair], Field(max_length=200, description="Such as `modulus=3329`")] = []
    binding: Annotated[list[Pair], Field(max_length=200, description="Such as `and=pini1`")] = []
    flag: Annotated[
        list[Text], Field(max_length=200, description="For the README's command, such as `-Os`")
    ] = []
    profile: Annotated[Text, Field(description="The chip whose generator `masks=trng` polls")] = (
        DEFAULT_PROFILE
    )


@reading.get("/library", response_class=Response, responses=media("The library", "application/zip"))
def get_library(service: TheService, query: Annotated[LibraryQuery, Query()]) -> Response:
    """A variant with its order and bindings, as the sources of a standalone C library."""
    bench = {
        "family": query.family,
        "variants": query.variant,
        "shares": query.shares,
        "params": dict(pair.split("=", 1) for pair in query.param),
        "bindings": dict(pair.split("=", 1) for pair in query.binding),
        "flags": query.flag,
        "profile": query.profile,
    }
    try:
        name, archive = libraries.get_library(service, parse_config({"bench": bench}), query)
    except BadInputError as error:
        key = (error.key or "variant").removeprefix("bench[1].").partition(".")[0]
        raise BadInputError(error.message, key=_QUERY_KEYS.get(key, key)) from None
    return Response(archive, headers=attachment(f"{name}.zip"), media_type="application/zip")
