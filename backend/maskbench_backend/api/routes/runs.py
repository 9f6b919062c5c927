"""One run: its state, log and artifacts."""

from typing import Any
from urllib.parse import quote

from fastapi import Response

from maskbench_backend.api.dependencies import RowId, TheService, scoped_router
from maskbench_backend.api.problems import problems
from maskbench_backend.models import Run
from maskbench_backend.services import listings, runs
from maskbench_backend.services.reproduction import Reproduction, archive, reproduction
from maskbench_core.analyses.leakage.report import T_TRACE_ARTIFACT, TTrace
from maskbench_core.analyses.profiling import PROFILE_ARTIFACT, Listing, RunProfile

reading = scoped_router("read", "runs")


def media(description: str, *types: str) -> dict[int | str, dict[str, Any]]:
    """Declares a body that is not JSON."""
    return {
        200: {"description": description, "content": {kind: {"schema": {"type": "string"}} for kind in types}}
    }


def attachment(name: str) -> dict[str, str]:
    escaped = quote(name, safe="")
    return {"Content-Disposition": f'attachment; filename="{escaped}"'}


@reading.get("/runs/{id}", responses=problems(404))
def get_run(service: TheService, id: RowId) -> Run:
    return runs.get_run(service, id)


@reading.get("/runs/{id}/reproduction", responses=problems(404))
def get_reproduction(service: TheService, id: RowId) -> Reproduction:
    """The command line that repeats the run, and the config that it needs, if any."""
    return reproduction(runs.get_run(service, id))


@reading.get(
    "/runs/{id}/reproduction/archive",
    response_class=Response,
    responses=media("The folder", "application/zip") | problems(404),
)
def get_reproduction_archive(service: TheService, id: RowId) -> Response:
    """The user's files as the run had them, with that config, in the folder where the command works."""
    name, contents = archive(service, runs.get_run(service, id))
    return Response(contents, headers=attachment(f"{name}.zip"), media_type="application/zip")


@reading.get(
    "/runs/{id}/log", response_class=Response, responses=media("The log", "text/plain") | problems(404)
)
def get_log(service: TheService, id: RowId) -> Response:
    return Response(runs.get_log(service, id), media_type="text/plain")


@reading.get(
    "/runs/{id}/artifacts/{name}",
    response_class=Response,
    responses=media("The file", "application/octet-stream") | problems(404),
)
def get_artifact(service: TheService, id: RowId, name: str) -> Response:
    """One of the run's `artifacts`, such as `firmware.elf` or `firmware.map`."""
    contents = runs.get_artifact(service, id, name)
    return Response(contents, headers=attachment(f"run-{id}-{name}"), media_type="application/octet-stream")


@reading.get("/runs/{id}/profile", response_model=RunProfile, responses=problems(404))
def get_run_profile(service: TheService, id: RowId) -> Response:
    """Where the run's cycles and random words went."""
    return Response(runs.get_artifact(service, id, PROFILE_ARTIFACT), media_type="application/json")


@reading.get("/runs/{id}/t-trace", response_model=TTrace, responses=problems(404))
def get_t_trace(service: TheService, id: RowId) -> Response:
    """The t-values of the run's leakage test, over the call. The leaks themselves are in its result."""
    return Response(runs.get_artifact(service, id, T_TRACE_ARTIFACT), media_type="application/json")


@reading.get("/runs/{id}/listing", responses=problems(404))
def get_listing(service: TheService, id: RowId) -> Listing:
    """Every instruction that ran, with its cycles and source line."""
    return listings.get_listing(service, id)


@reading.get(
    "/runs/{id}/disassembly",
    response_class=Response,
    responses=media("The listing", "text/plain") | problems(404),
)
def get_disassembly(service: TheService, id: RowId) -> Response:
    """The listing as text."""
    return Response(listings.as_text(listings.get_listing(service, id)), media_type="text/plain")
