"""Ties work to one registration of a project, since the same id returns if it is removed and added again."""

import logging
from dataclasses import replace

from sqlalchemy import Connection, func, select

from maskbench_backend.repositories.clones import drop_clones
from maskbench_backend.services import submission
from maskbench_backend.services.context import Service
from maskbench_backend.store.tables import jobs, projects
from maskbench_core.errors import CannotRunError

_log = logging.getLogger(__name__)

REGISTRATION = func.coalesce(projects.c.registration, projects.c.id)


class ProjectRemovedError(CannotRunError):
    def __init__(self) -> None:
        super().__init__("the project was removed meanwhile")


def registration_of(connection: Connection, project_id: str) -> str:
    registration: str | None = connection.scalar(select(REGISTRATION).where(projects.c.id == project_id))
    if registration is None:
        raise ProjectRemovedError
    return registration


def while_registered(service: Service, registration: str) -> Service:
    """Its transactions raise ProjectRemovedError once the project is gone. A removal waits for its writes."""
    query = select(projects.c.id).where(REGISTRATION.in_([registration]))

    def guard(connection: Connection, is_writing: bool) -> None:
        if not connection.scalar(query.with_for_update(read=True, key_share=True) if is_writing else query):
            raise ProjectRemovedError

    return replace(service, database=service.database.guarded(guard))


def tidy(service: Service, removed_url: str | None = None) -> None:
    """Cancels the jobs of removed projects and drops their clones, whichever process left them."""
    is_orphan = (jobs.c.registration.is_not(None), jobs.c.registration.not_in(select(REGISTRATION)))
    with service.database.read() as connection:
        orphans = connection.execute(
            select(*jobs.c["id", "registration", "finished_at"]).where(*is_orphan)
        ).all()
    for job in orphans:
        if job.finished_at is None:
            submission.cancel(service, job.id)
    if gone := {job.registration for job in orphans}:
        with service.database.write() as connection:
            # From here on they are ordinary jobs, which a user may retry.
            connection.execute(jobs.update().where(jobs.c.registration.in_(gone)).values(registration=None))

    def wanted() -> list[str]:
        with service.database.read() as connection:
            return list(connection.scalars(select(projects.c.url)))

    try:
        drop_clones(wanted, removed_url)
    except (OSError, CannotRunError) as error:
        _log.warning("cannot delete the clones of removed projects: %s", error)
