"""Submitting, following, cancelling and retrying jobs."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import Header, Query, Request, Response
from sse_starlette import EventSourceResponse
from starlette.concurrency import run_in_threadpool

from maskbench_backend.api.dependencies import (
    TAKES_CONFIG,
    Caller,
    ConfigBody,
    Cursor,
    Limit,
    RowId,
    TheService,
    scoped_router,
)
from maskbench_backend.api.gate import presented_secret
from maskbench_backend.api.problems import UNAVAILABLE, problems
from maskbench_backend.models import (
    MAX_PRIORITY,
    PAGE_SIZE,
    Job,
    JobPage,
    JobStatus,
    Preview,
    RunPage,
    RunState,
)
from maskbench_backend.services import jobs, runs, submission, tokens
from maskbench_core.reading.limits import MAX_RUNS
from maskbench_core.records.messages import API_PREFIX
from maskbench_core.records.results import Status
from maskbench_core.sweeps.config import Config
from maskbench_core.sweeps.expansion import expand

_POLL_SECONDS = 0.2

reading = scoped_router("read", "jobs")
submitting = scoped_router("submit", "jobs")


@submitting.post(
    "/jobs",
    status_code=201,
    responses={200: {"model": Job, "description": "The earlier job of this key"}, **problems(409, 413, 415)},
    openapi_extra=TAKES_CONFIG["openapi_extra"],
)
def submit_job(
    service: TheService,
    caller: Caller,
    config: ConfigBody,
    response: Response,
    priority: Annotated[int, Query(ge=-MAX_PRIORITY, le=MAX_PRIORITY, description="Higher goes first")] = 0,
    force: Annotated[bool, Query(description="Execute even the runs that have an identical result")] = False,
    board: Annotated[
        str | None, Query(max_length=200, description="The id, probe or worker of the only board to flash")
    ] = None,
    key: Annotated[str | None, Header(alias="Idempotency-Key", min_length=1, max_length=200)] = None,
) -> Job:
    """A request that repeats an `Idempotency-Key` gets the earlier job."""
    request = submission.Submission(config, expand(config), priority, force, caller.name, key, board=board)
    job_id, is_new = submission.submit(service, request)
    response.status_code = 201 if is_new else 200
    response.headers["Location"] = f"{API_PREFIX}/jobs/{job_id}"
    return jobs.get_job(service, job_id)


@reading.post("/jobs/preview", **TAKES_CONFIG)
def preview_job(
    service: TheService, config: ConfigBody, limit: Annotated[int, Query(ge=0, le=MAX_RUNS)] = 1000
) -> Preview:
    """The runs that a config would give. Nothing is stored."""
    return submission.preview(service, expand(config), limit)


@reading.get("/jobs")
def list_jobs(
    service: TheService,
    status: Annotated[list[JobStatus] | None, Query()] = None,
    cursor: Cursor = None,
    limit: Limit = PAGE_SIZE,
) -> JobPage:
    """Newest first."""
    return jobs.list_jobs(service, status or (), cursor, limit)


@reading.get("/jobs/{id}", responses=problems(404))
def get_job(service: TheService, id: RowId) -> Job:
    return jobs.get_job(service, id)


@reading.get("/jobs/{id}/config", responses=problems(404))
def get_job_config(service: TheService, id: RowId) -> Config:
    """With its files, so that it can be submitted again."""
    return jobs.get_config(service, id)


@reading.get("/jobs/{id}/runs", responses=problems(404))
def list_runs(
    service: TheService,
    id: RowId,
    state: RunState | None = None,
    status: Annotated[list[Status] | None, Query()] = None,
    cursor: Cursor = None,
    limit: Limit = PAGE_SIZE,
) -> RunPage:
    """In the order of the sweep."""
    return runs.list_runs(service, id, state, status or (), cursor, limit)


_EVENT_STREAM: dict[str, Any] = {"description": "Server-sent events", "content": {"text/event-stream": {}}}


@reading.get("/jobs/{id}/events", response_class=Response, responses={200: _EVENT_STREAM, **problems(404)})
def follow_job(service: TheService, id: RowId, request: Request) -> EventSourceResponse:
    """Sends the Job as a `job` event at once and after each change, and last as an `end` event."""
    first = jobs.get_job(service, id)

    def poll() -> Job | None:
        """None once the caller's token is revoked, or the database is away; the client then reconnects."""
        try:
            secret = presented_secret(request) or ""
            if request.state.session.token_required and not tokens.authenticate(service.database, secret):
                return None
            return jobs.get_job(service, id)
        except UNAVAILABLE:
            return None

    async def events() -> AsyncIterator[dict[str, str]]:
        job: Job | None = first
        sent = None
        while job:
            if job != sent:
                sent = job
                yield {"event": "job", "data": job.model_dump_json()}
            if job.has_ended:
                yield {"event": "end", "data": job.model_dump_json()}
                return
            await asyncio.sleep(_POLL_SECONDS)
            job = await run_in_threadpool(poll)

    return EventSourceResponse(events(), ping=10)


@submitting.post("/jobs/{id}/cancel", responses=problems(404))
def cancel_job(service: TheService, id: RowId) -> Job:
    """Keeps the finished results and stops the other runs. Does nothing to a job that has ended."""
    submission.cancel(service, id)
    return jobs.get_job(service, id)


@submitting.post("/jobs/{id}/retry", responses=problems(404, 409))
def retry_job(service: TheService, id: RowId) -> Job:
    """Queues the job's failed and cancelled runs again."""
    submission.retry(service, id)
    return jobs.get_job(service, id)
