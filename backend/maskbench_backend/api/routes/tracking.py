"""Projects, their histories and their findings."""

from typing import Annotated

from fastapi import APIRouter, Header, Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from maskbench_backend.api.dependencies import Caller, Cursor, Limit, RowId, TheService, scoped_router
from maskbench_backend.api.problems import Refusal, problems
from maskbench_backend.models import PAGE_SIZE
from maskbench_backend.tracking import backlog, findings, histories, projects, refs
from maskbench_backend.tracking.labels import series_labels
from maskbench_backend.tracking.models import (
    Acceptance,
    CommitPage,
    Finding,
    FindingPage,
    FindingState,
    History,
    LabelledComparison,
    NewProject,
    Project,
    ProjectChange,
    Ref,
    Reopening,
    Series,
)
from maskbench_backend.tracking.webhooks import Delivery
from maskbench_core.records.metrics import TrackedMetric
from maskbench_core.verdicts.attribution import CallDifference

public = APIRouter(tags=["tracking"])
reading = scoped_router("read", "tracking")
submitting = scoped_router("submit", "tracking")
administering = scoped_router("admin", "tracking")
ROUTERS = (public, reading, submitting, administering)

Named = Annotated[str, Path(max_length=200, description="The project's id or name")]
Key = Annotated[str, Path(max_length=200)]
_OF_PROJECT = problems(404, 409)


@reading.get("/projects")
def list_projects(service: TheService) -> list[Project]:
    return projects.list_projects(service)


@administering.post("/projects", status_code=201, responses=problems(400, 409, 413))
def register_project(service: TheService, request: NewProject) -> Project:
    """No reply holds the access token or the webhook's secret."""
    return projects.register(service, request)


@reading.get("/projects/{project}", responses=_OF_PROJECT)
def get_project(service: TheService, project: Named) -> Project:
    return projects.get_project(service, project)


@administering.patch("/projects/{project}", responses=problems(400, 404, 409, 413))
def change_project(service: TheService, project: Named, change: ProjectChange) -> Project:
    return projects.change_project(service, project, change)


@administering.delete("/projects/{project}", status_code=204, responses=_OF_PROJECT)
def remove_project(service: TheService, project: Named) -> None:
    """With its history, findings and clones. Its unfinished jobs are cancelled, and all results stay."""
    projects.remove_project(service, project)


@submitting.post("/projects/{project}/sync", status_code=202, responses=_OF_PROJECT)
def sync_project(
    service: TheService,
    project: Named,
    again: Annotated[
        str | None, Query(description="A hash, branch or tag from which on to measure again")
    ] = None,
) -> Project:
    """Has the server look for new commits now."""
    if again is not None:
        backlog.measure_again(service, project, again)
    return projects.request_sync(service, project)


@public.post(
    "/projects/{project}/webhook", status_code=204, responses=problems(400, 401, 403, 409, 413, 422, 503)
)
async def call_webhook(
    service: TheService,
    project: Named,
    request: Request,
    signature: Annotated[str | None, Header(alias="X-Hub-Signature-256")] = None,
    token: Annotated[str | None, Header(alias="X-Gitlab-Token")] = None,
) -> Response:
    """Like `sync`, with the project's secret in place of a token. Nothing in the body is believed."""
    delivery = await run_in_threadpool(Delivery, service, project)
    try:
        async for piece in request.stream():
            delivery.take(piece)
    except ClientDisconnect:
        raise Refusal(400, "was cut short", "body") from None
    if not delivery.is_signed(signature, token):
        raise Refusal(401, "is not signed with the secret of such a project", "X-Hub-Signature-256")
    await run_in_threadpool(projects.request_sync, service, project)
    return Response(status_code=204)


@reading.get("/projects/{project}/commits", responses=_OF_PROJECT)
def list_commits(
    service: TheService, project: Named, cursor: Cursor = None, limit: Limit = PAGE_SIZE
) -> CommitPage:
    """Along the first parents, newest first."""
    return histories.list_commits(service, project, cursor, limit)


@reading.get("/projects/{project}/refs", responses=_OF_PROJECT)
def list_refs(service: TheService, project: Named) -> list[Ref]:
    """The branches and tags, as of the last look at the repository."""
    return refs.list_refs(service, project)


@reading.get("/projects/{project}/series", responses=_OF_PROJECT)
def list_series(service: TheService, project: Named) -> list[Series]:
    return histories.list_series(service, project)


@reading.get("/projects/{project}/series/{id}", responses=_OF_PROJECT)
def get_history(service: TheService, project: Named, id: Key, metric: TrackedMetric = "cycles") -> History:
    return histories.get_history(service, project, id, metric)


@reading.get("/projects/{project}/compare", responses=_OF_PROJECT)
def compare_commits(
    service: TheService, project: Named, head: str, base: str | None = None
) -> LabelledComparison:
    """Any two measured commits, by hash, branch or tag. Without `base`, the head as it was judged."""
    comparison = histories.compare_commits(service, project, base, head)
    labels = series_labels([(each.case, each.environment, bool(each.metrics)) for each in comparison.cases])
    return LabelledComparison(**dict(comparison), labels=labels)


@reading.get("/runs/{id}/profile/difference", responses=problems(404))
def compare_profiles(
    service: TheService, id: RowId, base: Annotated[int, Query(ge=0, le=1 << 53)]
) -> CallDifference:
    """The call trees of the run `base` and of this one, merged."""
    return histories.compare_profiles(service, base, id)


@reading.get("/findings", responses=_OF_PROJECT)
def list_findings(
    service: TheService,
    project: str | None = None,
    state: Annotated[list[FindingState] | None, Query()] = None,
    cursor: Cursor = None,
    limit: Limit = PAGE_SIZE,
) -> FindingPage:
    """The newest commit first."""
    return findings.list_findings(service, project, state or (), cursor, limit)


@reading.get("/findings/{id}", responses=problems(404))
def get_finding(service: TheService, id: Key) -> Finding:
    return findings.get_finding(service, id)


@submitting.post("/findings/{id}/accept", responses=problems(400, 404, 409, 413))
def accept_finding(service: TheService, caller: Caller, id: Key, acceptance: Acceptance) -> Finding:
    """Refused if somebody else has decided meanwhile."""
    return findings.accept(service, id, acceptance.reason, caller.name, acceptance.seen)


@submitting.post("/findings/{id}/reopen", responses=problems(400, 404, 409, 413))
def reopen_finding(
    service: TheService, caller: Caller, id: Key, reopening: Reopening | None = None
) -> Finding:
    """The acceptance stays among the finding's decisions."""
    given = reopening or Reopening()
    return findings.reopen(service, id, given.reason, caller.name, given.seen)
