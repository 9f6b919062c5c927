"""Projects and findings, on a server or in the local store, behind the same calls."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel, TypeAdapter

from maskbench.wiring import open_service
from maskbench_backend.models import MAX_PAGE_SIZE
from maskbench_backend.services.context import Service
from maskbench_backend.tracking import backlog, findings, histories, projects
from maskbench_backend.tracking.models import (
    Acceptance,
    CommitPage,
    Finding,
    FindingPage,
    FindingState,
    NewProject,
    Project,
    ProjectChange,
    Reopening,
)
from maskbench_worker.serving.remote.connection import ApiConnection


class RemoteTracking:
    def __init__(self, connection: ApiConnection) -> None:
        self._connection = connection

    def _ask(self, method: str, *path: str, body: BaseModel | None = None, **params: Any) -> bytes:
        # A client would take a part that is only dots for a step in the path.
        parts = (quote(part, safe="").replace(".", "%2E") for part in path)
        given = {name: value for name, value in params.items() if value}
        return self._connection.request(method, "/".join(parts), body, params=given)

    def projects(self) -> list[Project]:
        return TypeAdapter(list[Project]).validate_json(self._ask("GET", "projects"))

    def project(self, named: str) -> Project:
        return Project.model_validate_json(self._ask("GET", "projects", named))

    def register(self, request: NewProject) -> Project:
        return Project.model_validate_json(self._ask("POST", "projects", body=request))

    def change(self, named: str, change: ProjectChange) -> Project:
        return Project.model_validate_json(self._ask("PATCH", "projects", named, body=change))

    def remove(self, named: str) -> None:
        self._ask("DELETE", "projects", named)

    def request_sync(self, named: str, again: str | None) -> Project:
        return Project.model_validate_json(self._ask("POST", "projects", named, "sync", again=again))

    def commits(self, named: str, limit: int) -> CommitPage:
        return CommitPage.model_validate_json(self._ask("GET", "projects", named, "commits", limit=limit))

    def findings(self, project: str | None, state: Sequence[FindingState], cursor: str | None) -> FindingPage:
        query = {"project": project, "state": list(state), "cursor": cursor, "limit": MAX_PAGE_SIZE}
        return FindingPage.model_validate_json(self._ask("GET", "findings", body=None, **query))

    def accept(self, finding: str, reason: str) -> Finding:
        return Finding.model_validate_json(
            self._ask("POST", "findings", finding, "accept", body=Acceptance(reason=reason))
        )

    def reopen(self, finding: str, reason: str | None) -> Finding:
        return Finding.model_validate_json(
            self._ask("POST", "findings", finding, "reopen", body=Reopening(reason=reason))
        )

    def finding(self, finding: str) -> Finding:
        return Finding.model_validate_json(self._ask("GET", "findings", finding))


class LocalTracking:
    def __init__(self, service: Service) -> None:
        self._service = service

    def projects(self) -> list[Project]:
        return projects.list_projects(self._service)

    def project(self, named: str) -> Project:
        return projects.get_project(self._service, named)

    def register(self, request: NewProject) -> Project:
        return projects.register(self._service, request)

    def change(self, named: str, change: ProjectChange) -> Project:
        return projects.change_project(self._service, named, change)

    def remove(self, named: str) -> None:
        projects.remove_project(self._service, named)

    def request_sync(self, named: str, again: str | None) -> Project:
        if again is not None:
            backlog.measure_again(self._service, named, again)
        return projects.request_sync(self._service, named)

    def commits(self, named: str, limit: int) -> CommitPage:
        return histories.list_commits(self._service, named, None, limit)

    def findings(self, project: str | None, state: Sequence[FindingState], cursor: str | None) -> FindingPage:
        return findings.list_findings(self._service, project, state, cursor, MAX_PAGE_SIZE)

    def accept(self, finding: str, reason: str) -> Finding:
        return findings.accept(self._service, finding, reason, None)

    def reopen(self, finding: str, reason: str | None) -> Finding:
        return findings.reopen(self._service, finding, reason)

    def finding(self, finding: str) -> Finding:
        return findings.get_finding(self._service, finding)


@contextmanager
def tracking(server: str | None) -> Iterator[LocalTracking | RemoteTracking]:
    if server is None:
        with open_service() as service:
            yield LocalTracking(service)
        return
    connection = ApiConnection(server)
    try:
        yield RemoteTracking(connection)
    finally:
        connection.close()
