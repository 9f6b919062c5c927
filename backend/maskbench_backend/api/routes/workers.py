"""The list of workers, and the routes through which they work."""

from typing import Annotated

from fastapi import Path, Response

from maskbench_backend.api.dependencies import TheService, scoped_router
from maskbench_backend.api.problems import problems
from maskbench_backend.api.routes.runs import media
from maskbench_backend.models import Worker
from maskbench_backend.services import workers
from maskbench_backend.services.leases import RunQueue
from maskbench_core.records.messages import (
    Claim,
    ClaimRequest,
    Lease,
    Presence,
    RandomId,
    Release,
    Report,
    Standing,
    Welcome,
)
from maskbench_core.records.results import Outcome

reading = scoped_router("read", "workers")
working = scoped_router("worker", "workers")
_BODY = problems(400, 413)


@reading.get("/workers")
def list_workers(service: TheService) -> list[Worker]:
    return workers.list_workers(service)


@working.post("/worker/presence", responses=_BODY)
def announce_worker(service: TheService, worker: Presence) -> Welcome:
    return Welcome(
        check_wanted=RunQueue(service).announce(worker),
        fingerprint=service.fingerprint(),
        has_broker=service.settings.broker_url is not None,
        broker_trouble=service.broker.trouble,
        silence_seconds=service.settings.broker_silence_seconds,
    )


@working.delete("/worker/presence/{id}", status_code=204, responses=problems(404))
def remove_worker(service: TheService, id: RandomId) -> None:
    RunQueue(service).leave(id)


@working.post("/worker/claim", responses=_BODY)
def claim_run(service: TheService, request: ClaimRequest) -> Claim | None:
    """Null if every run is taken or needs another worker."""
    return RunQueue(service).claim(request.worker)


@working.get(
    "/worker/files/{sha256}",
    response_class=Response,
    responses=media("The file", "application/octet-stream") | problems(404),
)
def get_input(service: TheService, sha256: Annotated[str, Path(pattern="^[0-9a-f]{64}$")]) -> Response:
    """One of a spec's `files`."""
    return Response(RunQueue(service).blob(sha256), media_type="application/octet-stream")


@working.post("/worker/heartbeat", responses=_BODY)
def renew_lease(service: TheService, lease: Lease) -> Standing:
    return Standing(held=RunQueue(service).heartbeat(lease))


@working.post("/worker/finish", responses=_BODY | problems(409))
def finish_run(service: TheService, report: Report) -> Standing:
    outcome = Outcome(result=report.result, log=report.log, artifacts=report.artifacts)
    return Standing(held=RunQueue(service).finish(report.lease, outcome, report.fingerprint))


@working.post("/worker/release", status_code=204, responses=_BODY)
def release_run(service: TheService, release: Release) -> None:
    RunQueue(service).release(release.lease, release.failure)
