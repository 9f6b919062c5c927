"""Registers, lists, changes and removes projects."""

import json
import posixpath
import uuid
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, exists, func, select

from maskbench_backend.errors import ConflictError, NotFoundError
from maskbench_backend.repositories.git import Repository, check_ref
from maskbench_backend.repositories.remotes import Location, parse_location
from maskbench_backend.repositories.snapshots import Snapshots
from maskbench_backend.repositories.trees import Source
from maskbench_backend.services.context import Service
from maskbench_backend.store.database import AnyRow, Now, insert_new, moment, storable
from maskbench_backend.store.tables import (
    commits,
    documents,
    findings,
    points,
    project_secrets,
    projects,
    refs,
    series,
)
from maskbench_backend.tracking.models import NewProject, Project, ProjectChange, ProjectWrapper
from maskbench_backend.tracking.registrations import tidy
from maskbench_backend.tracking.states import FINDINGS_WITH_COMMITS, STATE
from maskbench_backend.tracking.wrappers import place_of, store_wrapper, stored_wrapper, wrapper_summary
from maskbench_core.errors import BadInputError, unknown
from maskbench_core.reading.attachments import normalise, stays_inside
from maskbench_core.verdicts.measurements import Environment, short_hash

MIN_SECRET_LENGTH = 16
_MIN_POLL_SECONDS = 5
#: Of a series.
HAS_NUMBERS = exists().where(points.c.series_id == series.c.id, points.c.status == "ok").label("has_numbers")


def project_row(connection: Connection, named: str) -> AnyRow:
    """By id or by name, with its secrets."""
    whole = select(projects, *project_secrets.c["credentials", "webhook_secret"]).outerjoin(project_secrets)
    for column in (projects.c.id, projects.c.name):
        rows = connection.execute(whole.where(column == storable(named))).all()
        if len(rows) > 1:
            raise ConflictError(
                f"several projects have this name; use an id: {', '.join(row.id for row in rows)}"
            )
        if rows:
            return rows[0]
    raise NotFoundError(unknown("project", named, connection.scalars(select(projects.c.name))))


def _described(connection: Connection, row: AnyRow) -> Project:
    on_history = select(func.count()).where(commits.c.project_id == row.id, commits.c.position.is_not(None))
    still_open = select(func.count()).select_from(FINDINGS_WITH_COMMITS).where(STATE == "open")
    environments = select(series.c.environment_json).where(series.c.project_id == row.id, HAS_NUMBERS)
    return Project(
        **{
            name: getattr(row, name) for name in ("id", "name", "url", "branch", "config", "watched", "error")
        },
        wrapper=wrapper_summary(connection, row.id),
        poll_seconds=row.poll_seconds,
        submodule_sources=json.loads(row.submodule_sources),
        has_access_token=bool(row.credentials),
        has_webhook_secret=bool(row.webhook_secret),
        activity=row.activity,
        synced_at=moment(row.synced_at) if row.synced_at else None,
        commits=connection.scalar(on_history) or 0,
        open_findings=connection.scalar(still_open.where(findings.c.project_id == row.id)) or 0,
        virtual_board=any(
            Environment.model_validate_json(each).is_virtual_board
            for each in connection.scalars(environments.distinct()).all()
        ),
    )


def get_project(service: Service, named: str) -> Project:
    with service.database.read() as connection:
        return _described(connection, project_row(connection, named))


def list_projects(service: Service) -> list[Project]:
    with service.database.read() as connection:
        ids = connection.scalars(select(projects.c.id).order_by(projects.c.name, projects.c.id)).all()
        return [_described(connection, project_row(connection, each)) for each in ids]


def ensure_project(
    connection: Connection, url: str, branch: str | None, config: str, *, is_wrapped: bool = False
) -> str:
    """Its id follows from what it tracks, so that it is the same in every store."""
    project_id = short_hash(url, branch, config, *["wrapped"] * is_wrapped)
    folder = (
        posixpath.basename(url.rpartition(":")[2].removesuffix("/.git")).removesuffix(".git") or "project"
    )
    taken = set(connection.scalars(select(projects.c.name)))
    names = (folder[:100], f"{folder[:60]} ({(branch or 'default')[:37]})", f"{folder[:60]} ({project_id})")
    connection.execute(
        insert_new(connection, projects).values(
            id=project_id,
            name=next((name for name in names if name not in taken), project_id),
            url=url,
            branch=branch,
            config=config,
            watched=False,
            poll_seconds=0,
            depth=1,
            submodule_sources="[]",
            registration=uuid.uuid4().hex,
        )
    )
    return project_id


def register(service: Service, request: NewProject) -> Project:
    """A folder is checked at once. What is wrong with a remote repository shows as the project's `error`."""
    location = parse_location(request.url)
    branch = check_ref(request.branch, "branch") if request.branch else None
    config = normalise(request.config)
    if not stays_inside(config) or config == ".":
        raise BadInputError(
            "must be a file inside the repository, such as maskbench.toml; for a config outside it, send its "
            "folder as the wrapper (--wrapper DIR), and name the file within that",
            key="config",
        )
    place = place_of(config, request.wrapper)
    if not location.origin:
        repository = Repository(Path(location.path))
        location = Location("", str(repository.root))
        branch = branch or repository.branch_of("HEAD")
        Snapshots(Source(repository, location), place, repository.resolve(branch or "HEAD", "branch"))
    settings = request.model_dump(include=set(ProjectChange.model_fields))
    change = ProjectChange.model_validate(
        settings | {"access_token": request.access_token or location.credentials}
    )
    with service.database.write() as connection:
        made = ensure_project(connection, location.url, branch, config, is_wrapped=bool(request.wrapper))
        row = project_row(connection, made)
        if row.watched:
            raise ConflictError(f"is registered already, as {row.name!r}", key="url")
        connection.execute(
            projects.update().where(projects.c.id == row.id).values(watched=True, depth=request.depth)
        )
        _apply(connection, row, change)
    return get_project(service, row.id)


def change_project(service: Service, named: str, change: ProjectChange) -> Project:
    with service.database.write() as connection:
        row = project_row(connection, named)
        if change.wrapper:
            change = _with_known_links(change, change.wrapper, stored_wrapper(connection, row.id))
            place_of(row.config, change.wrapper)
        _apply(connection, row, change)
    return get_project(service, row.id)


def _with_known_links(
    change: ProjectChange, new: ProjectWrapper, old: ProjectWrapper | None
) -> ProjectChange:
    """A browser does not know where the checkout lies, so a wrapper without links keeps the earlier ones."""
    if old is None:
        raise ConflictError("the project has none; register the repository again, with one", key="wrapper")
    return change.model_copy(update={"wrapper": new.model_copy(update={"links": new.links or old.links})})


def _apply(connection: Connection, row: AnyRow, change: ProjectChange) -> None:
    fields: dict[str, Any] = change.model_dump(include={"name", "poll_seconds"}, exclude_none=True)
    others = select(projects.c.id).where(projects.c.name == change.name, projects.c.id != row.id)
    if change.name is not None and (not change.name or "/" in change.name):
        raise BadInputError("must not be empty or hold a slash", key="name")
    if connection.scalar(others):
        raise ConflictError(f"a project named {change.name!r} exists", key="name")
    if 0 < (change.poll_seconds or 0) < _MIN_POLL_SECONDS:
        raise BadInputError(f"must be 0, or at least {_MIN_POLL_SECONDS}", key="poll_seconds")
    if change.submodule_sources is not None:
        places = [parse_location(place, "submodule_sources") for place in change.submodule_sources]
        if any(place.credentials for place in places):
            raise BadInputError(
                "cannot hold a password or token; only the project's own host gets one",
                key="submodule_sources",
            )
        fields["submodule_sources"] = json.dumps([place.url for place in places])
    if change.wrapper:
        store_wrapper(connection, row.id, change.wrapper)
    secrets = {"credentials": row.credentials, "webhook_secret": row.webhook_secret}
    if (token := change.access_token) is not None:
        if token and not row.url.startswith("http"):
            raise BadInputError("goes with an HTTPS URL only", key="access_token")
        secrets["credentials"] = token if ":" in token else f"x-access-token:{token}" if token else None
    if (secret := change.webhook_secret) is not None:
        if 0 < len(secret) < MIN_SECRET_LENGTH:
            raise BadInputError(f"needs at least {MIN_SECRET_LENGTH} characters", key="webhook_secret")
        secrets["webhook_secret"] = secret or None
    connection.execute(projects.update().where(projects.c.id == row.id).values(due_at=Now(), **fields))
    connection.execute(project_secrets.delete().where(project_secrets.c.project_id == row.id))
    connection.execute(project_secrets.insert().values(project_id=row.id, **secrets))


def remove_project(service: Service, named: str) -> None:
    """Its jobs are cancelled, and stay with their results. Its clones go."""
    with service.database.write() as connection:
        row = project_row(connection, named)
        project_id = row.id
        # Waits for what a sync is writing, and keeps it from writing more.
        connection.execute(select(projects.c.id).where(projects.c.id == project_id).with_for_update())
        own_series = select(series.c.id).where(series.c.project_id == project_id)
        connection.execute(points.delete().where(points.c.series_id.in_(own_series)))
        for table in (findings, series, commits, documents, refs, project_secrets):
            connection.execute(table.delete().where(table.c.project_id == project_id))
        connection.execute(projects.delete().where(projects.c.id == project_id))
    tidy(service, row.url)


def watched_row(connection: Connection, named: str) -> AnyRow:
    if not (row := project_row(connection, named)).watched:
        raise ConflictError(f"{row.name!r} was recorded by `maskbench track`; register it to have it watched")
    return row


def request_sync(service: Service, named: str) -> Project:
    with service.database.write() as connection:
        row = watched_row(connection, named)
        waiting = func.coalesce(projects.c.activity, "waiting for the server")
        connection.execute(
            projects.update().where(projects.c.id == row.id).values(due_at=Now(), activity=waiting)
        )
    return get_project(service, row.id)
