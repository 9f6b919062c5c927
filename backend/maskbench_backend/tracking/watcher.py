"""Brings watched projects up to date when their poll is due or a webhook has called."""

import json
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from sqlalchemy import case, func, or_, select
from sqlalchemy.exc import SQLAlchemyError

from maskbench_backend.errors import StoppedError
from maskbench_backend.models import Job
from maskbench_backend.repositories.clones import Owner
from maskbench_backend.repositories.git import Repository
from maskbench_backend.repositories.git_process import GitError
from maskbench_backend.repositories.remotes import Location, default_branch, open_location, parse_location
from maskbench_backend.repositories.trees import Source
from maskbench_backend.runner import Runner, notes_on
from maskbench_backend.services.context import Service
from maskbench_backend.services.job_queue import StoreQueue
from maskbench_backend.store.database import AnyRow, Now, storable
from maskbench_backend.store.tables import projects
from maskbench_backend.tracking.backlog import judge_backlog
from maskbench_backend.tracking.measurer import Measurer, check_commit
from maskbench_backend.tracking.projects import project_row
from maskbench_backend.tracking.refs import record_refs
from maskbench_backend.tracking.registrations import (
    REGISTRATION,
    ProjectRemovedError,
    registration_of,
    tidy,
    while_registered,
)
from maskbench_backend.tracking.walk import CommitReport
from maskbench_backend.tracking.wrappers import judge_again_if_new, place_of, stored_wrapper
from maskbench_core.errors import BadInputError, MaskbenchError

_log = logging.getLogger(__name__)
_TICK_SECONDS = 1
_LEASE_SECONDS = 30
_RETRY_SECONDS = 300
_TIDY_SECONDS = 60
_AT_ONCE = 4


def _update(service: Service, project_id: str, **fields: Any) -> None:
    with service.database.write() as connection:
        connection.execute(projects.update().where(projects.c.id == project_id).values(fields))


def sync(
    service: Service,
    named: str,
    runner: Runner,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Iterator[CommitReport]:
    """Fetches the project and judges its new commits. Its `error` keeps what went wrong.

    Raises ProjectRemovedError as soon as the project is removed, and writes nothing after that.
    """
    with service.database.read() as connection:
        row = project_row(connection, named)
        registration = registration_of(connection, row.id)
    return _sync_registered(service, row, registration, runner, on_progress)


def _sync_registered(
    service: Service, row: AnyRow, registration: str, runner: Runner, on_progress: Callable[[int, int], None]
) -> Iterator[CommitReport]:
    guarded = while_registered(service, registration)
    if isinstance(runner.queue, StoreQueue):
        runner = replace(runner, queue=replace(runner.queue, service=guarded, registration=registration))

    def keep_waiting() -> None:
        with guarded.database.read():
            runner.check_interruption()

    try:
        yield from _judge(guarded, row, runner, on_progress, Owner(row.url, keep_waiting))
    except ProjectRemovedError:
        # The removal could not drop a clone that was being fetched.
        tidy(service, row.url)
        raise


def _judge(
    service: Service, row: AnyRow, runner: Runner, on_progress: Callable[[int, int], None], owner: Owner
) -> Iterator[CommitReport]:
    try:
        location = replace(parse_location(row.url), credentials=row.credentials)
        judge = partial(_judge_opened, service, row, location, runner, on_progress, owner)
        repository = open_location(location, owner)
        try:
            yield from judge(repository)
        except GitError:
            # A clone may be deleted at any time. Opening it mends that, and what was judged stays judged.
            yield from judge(open_location(location, owner))
    except MaskbenchError as error:
        _update(service, row.id, error=storable(str(error)))
        raise
    _update(service, row.id, error=None, synced_at=Now())


def _judge_opened(
    service: Service,
    row: AnyRow,
    location: Location,
    runner: Runner,
    on_progress: Callable[[int, int], None],
    owner: Owner,
    repository: Repository,
) -> Iterator[CommitReport]:
    if not (branch := row.branch or default_branch(location, repository, owner.on_wait)):
        raise BadInputError("the repository names no default branch; register it with one")
    head = repository.commit(
        branch if repository.find(f"refs/heads/{branch}") is None else f"refs/heads/{branch}", "branch"
    )
    record_refs(service, row.id, repository.refs())
    source = Source(repository, location, json.loads(row.submodule_sources), owner)
    with service.database.read() as connection:
        place = place_of(row.config, wrapper := stored_wrapper(connection, row.id))
    if wrapper:
        # One that names the wrong files must not replace the verdicts that there are.
        check_commit(source, place, head)
        with service.database.write() as connection:
            judge_again_if_new(connection, row.id, wrapper)
            row = project_row(connection, row.id)
    measurer = partial(Measurer, source, place, head, runner, row.name)
    yield from judge_backlog(service, row, repository.first_parents(head.sha), measurer, on_progress)
    check_commit(source, place, head)


class Watcher:
    """Several may share a database: a project is leased to one of them at a time."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._stopping = threading.Event()
        #: By registration.
        self._threads: dict[str, threading.Thread] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._watch, name="watcher", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            thread.join(10)
            for each in self._threads.values():
                each.join(2)

    def _watch(self) -> None:
        next_tidy = 0.0
        while not self._stopping.is_set():
            # The keeper reports a database that is away.
            with suppress(SQLAlchemyError):
                self._tick()
                if time.monotonic() >= next_tidy:
                    next_tidy = time.monotonic() + _TIDY_SECONDS
                    tidy(self._service)
            self._stopping.wait(_TICK_SECONDS)

    def _tick(self) -> None:
        self._threads = {key: thread for key, thread in self._threads.items() if thread.is_alive()}
        is_free = or_(projects.c.leased_until.is_(None), projects.c.leased_until < Now())
        # A lease that ran out is the work of a server that died.
        is_wanted = or_(projects.c.due_at <= Now(), projects.c.leased_until < Now())
        is_due = (projects.c.watched, is_free, is_wanted, REGISTRATION.not_in(self._threads))
        with self._service.database.read() as connection:
            query = select(projects.c.id).where(*is_due).order_by(projects.c.due_at)
            due = connection.scalars(query.limit(_AT_ONCE - len(self._threads))).all()
        if not (due or self._threads):
            return
        lease = projects.update().values(leased_until=Now() + _LEASE_SECONDS)
        # The next poll is set now, so that a webhook which calls meanwhile is not forgotten.
        next_poll = case((projects.c.poll_seconds > 0, Now() + projects.c.poll_seconds))
        with self._service.database.write() as connection:
            connection.execute(
                lease.where(REGISTRATION.in_(self._threads), projects.c.leased_until.is_not(None))
            )
            claim = lease.where(projects.c.id.in_(due), *is_due).values(due_at=next_poll, activity="fetching")
            claimed = connection.execute(claim.returning(projects.c.id, REGISTRATION)).all()
        for project_id, registration in claimed:
            thread = threading.Thread(target=self._work, args=[project_id, registration], daemon=True)
            thread.start()
            self._threads[registration] = thread

    def _work(self, project_id: str, registration: str) -> None:
        guarded = while_registered(self._service, registration)
        ending: dict[str, Any] = {"activity": None, "leased_until": None}
        progress = shown = ""

        def show(note: str = "") -> None:
            nonlocal shown
            runner.check_interruption()
            if shown != progress + note:
                _update(guarded, project_id, activity=(shown := progress + note))

        def on_progress(done: int, total: int) -> None:
            nonlocal progress
            progress = f"{done:,} of {total:,} commits judged"
            show()

        def on_job(job: Job) -> None:
            show("".join(f"; {note}" for note in notes_on(job)[:1]))

        on_note = partial(_log.warning, "project %s: %s", project_id)
        runner = Runner(StoreQueue(self._service), on_job, on_note, self._stopping.is_set)
        try:
            with guarded.database.read() as connection:
                row = project_row(connection, project_id)
            for _ in _sync_registered(self._service, row, registration, runner, on_progress):
                pass
        except ProjectRemovedError:
            return
        except StoppedError:
            ending["due_at"] = Now()
        except Exception as error:
            ending["due_at"] = func.coalesce(projects.c.due_at, Now() + _RETRY_SECONDS)
            if isinstance(error, MaskbenchError):
                _log.warning("project %s: %s", project_id, error)
            else:
                _log.exception("project %s could not be brought up to date", project_id)
                ending["error"] = "the server failed; its log has the details"
        with suppress(SQLAlchemyError, ProjectRemovedError):
            _update(guarded, project_id, **ending)
