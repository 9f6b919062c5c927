"""Turns a config into a job, and cancels and retries its runs."""

import hashlib
import json
import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, exists, func, select

from maskbench_backend.errors import ConflictError
from maskbench_backend.models import Preview, Waiting
from maskbench_backend.reports.labels import lacks_claim
from maskbench_backend.services import pinning, workers
from maskbench_backend.services.context import Service
from maskbench_backend.services.recording import FINDINGS, Ending, lock_job, record
from maskbench_backend.store import blobs
from maskbench_backend.store.database import Now, insert_new, storable
from maskbench_backend.store.tables import artifacts, inputs, jobs, projects, queue, results, runs
from maskbench_core.errors import BadInputError
from maskbench_core.records.messages import Route, UnconfinedError
from maskbench_core.records.results import Result, Status
from maskbench_core.records.specs import RunSpec
from maskbench_core.sweeps.config import Config
from maskbench_core.sweeps.expansion import Sweep
from maskbench_core.sweeps.places import NO_CHECKOUT
from maskbench_core.sweeps.sources.table import brings_code

#: Of a job: whether a server may run its build commands.
OF_A_PROJECT = (
    exists()
    .where(func.coalesce(projects.c.registration, projects.c.id) == jobs.c.registration, projects.c.watched)
    .label("of_a_project")
)


@dataclass(frozen=True)
class Submission:
    config: Config
    sweep: Sweep
    priority: int = 0
    #: Executes every run, even where an identical one has a result.
    force: bool = False
    submitted_by: str | None = None
    idempotency_key: str | None = None
    #: The id of the only worker that may run it, for as long as that worker lives.
    reserved_for: str | None = None
    #: Of the project whose removal cancels it.
    registration: str | None = None
    #: The id, probe or worker of the only board that it may flash.
    board: str | None = None


def _route_key(service: Service, spec: RunSpec, board: str | None = None) -> str:
    route = Route.of(spec, sandbox=service.settings.sandbox_required and brings_code(spec))
    return route.pinned_to(board).key


def _check_sandbox(service: Service, live: Sequence[workers.LiveWorker], sweep: Sweep) -> None:
    """With no worker at all the job may wait, since only one with a sandbox can claim it."""
    has_sandbox = any(worker.presence.offer.sandbox for worker in live)
    if service.settings.sandbox_required and live and not has_sandbox and any(map(brings_code, sweep.runs)):
        raise UnconfinedError


def preview(service: Service, sweep: Sweep, limit: int) -> Preview:
    with service.database.read() as connection:
        live = workers.live_workers(connection)
    _check_sandbox(service, live, sweep)
    fingerprint = service.fingerprint()
    unsupported = [spec for spec in sweep.runs if spec.unsupported]
    unclaimed = [spec for spec in sweep.runs if not spec.unsupported and lacks_claim(spec)]
    reasons: Counter[str] = Counter()
    for key, count in Counter(
        _route_key(service, spec) for spec in sweep.runs if not spec.unsupported
    ).items():
        if reason := workers.why_waiting(live, key, fingerprint):
            reasons[reason] += count
    return Preview(
        name=sweep.name,
        count=len(sweep.runs),
        unsupported_count=len(unsupported),
        unclaimed_count=len(unclaimed),
        runs=sweep.runs[:limit],
        unsupported=unsupported[:limit],
        unclaimed=unclaimed[:limit],
        waiting=[Waiting(runs=count, reason=reason) for reason, count in reasons.items()],
    )


def submit(service: Service, submission: Submission) -> tuple[int, bool]:
    """The job's id, and whether it is new rather than the earlier job of the idempotency key."""
    sweep = submission.sweep
    if any(spec.build for spec in sweep.runs) and not (submission.reserved_for or submission.registration):
        raise BadInputError(NO_CHECKOUT, key="build")
    config = blobs.pack(submission.config.model_dump_json(exclude_defaults=True).encode())
    files = [blobs.pack(contents) for contents in sweep.blobs.values()]
    request = {"config": config.sha256, "priority": submission.priority, "allow_reuse": not submission.force}
    key = None
    if submission.idempotency_key is not None:
        key = hashlib.sha256(
            json.dumps([submission.submitted_by, submission.idempotency_key]).encode()
        ).hexdigest()
    fingerprint = service.fingerprint()

    with service.database.write() as connection:
        blobs.put(connection, [config, *files])
        board = None if submission.board is None else pinning.worker_for(connection, submission.board, sweep)
        new_job = insert_new(connection, jobs).values(
            uid=uuid.uuid4().hex,
            name=storable(sweep.name),
            status="queued",
            total=len(sweep.runs),
            fingerprint=fingerprint,
            submitted_by=submission.submitted_by,
            idempotency_key=key,
            registration=submission.registration,
            board=board,
            created_at=Now(),
            **request,
        )
        job_id = connection.scalar(new_job.returning(jobs.c.id))
        if job_id is None:
            earlier = connection.execute(select(jobs).where(jobs.c.idempotency_key == key)).one()
            if any(getattr(earlier, name) != value for name, value in request.items()):
                raise ConflictError(
                    f"was used for job {earlier.id}, a different request", key="Idempotency-Key"
                )
            return earlier.id, False
        if submission.reserved_for is None:
            # A command's own worker refuses for itself.
            _check_sandbox(service, workers.live_workers(connection), sweep)
        if files:
            connection.execute(inputs.insert(), [{"job_id": job_id, "sha256": file.sha256} for file in files])
        connection.execute(
            runs.insert(), [{"job_id": job_id, "spec": spec.model_dump_json()} for spec in sweep.runs]
        )
        ids = connection.scalars(select(runs.c.id).where(runs.c.job_id == job_id).order_by(runs.c.id))
        specs = dict(zip(ids, sweep.runs, strict=True))
        supported = {run_id: spec for run_id, spec in specs.items() if not spec.unsupported}
        _enqueue(service, connection, job_id, supported, fingerprint, board, submission.reserved_for)
        refused = [
            Ending(run_id, spec, Result.of(spec, "unsupported", error=spec.unsupported))
            for run_id, spec in specs.items()
            if spec.unsupported
        ]
        record(connection, job_id, refused)
    service.queue_changed()
    return job_id, True


def _enqueue(
    service: Service,
    connection: Connection,
    job_id: int,
    specs: dict[int, RunSpec],
    fingerprint: str,
    board: str | None,
    reserved_for: str | None = None,
) -> None:
    shared = {"job_id": job_id, "fingerprint": fingerprint, "reserved_for": reserved_for, "attempts": 0}
    rows = [
        {"run_id": run_id, "route": _route_key(service, spec, board), **shared}
        for run_id, spec in specs.items()
    ]
    if rows:
        connection.execute(queue.insert(), rows)


def cancel(service: Service, job_id: int) -> None:
    """Ends every unfinished run. Its worker stops it on the next heartbeat."""
    _end_unfinished(service, job_id, "cancelled", "the job was cancelled")


def give_up_board(service: Service, job_id: int, profile: str, reason: str) -> None:
    """Ends the runs that wait for a board with this profile."""
    of_the_board = workers.FOR_A_BOARD & queue.c.route.endswith(f".{profile}", autoescape=True)
    _end_unfinished(service, job_id, "lost", reason, of_the_board, queue.c.lease_token.is_(None))


def _end_unfinished(
    service: Service, job_id: int, status: Status, error: str, *conditions: ColumnElement[bool]
) -> None:
    chosen = (queue.c.job_id == job_id, *conditions)
    with service.database.write() as connection:
        lock_job(connection, job_id)
        unfinished = select(queue, runs.c.spec).join(runs, runs.c.id == queue.c.run_id).where(*chosen)
        endings = []
        for row in connection.execute(unfinished.with_for_update(of=queue)).all():
            spec = RunSpec.model_validate_json(row.spec)
            result = Result.of(spec, status, error=error)
            endings.append(Ending(row.run_id, spec, result, "", row.attempts, row.worker, row.started_at))
        if endings:
            connection.execute(queue.delete().where(*chosen))
            record(connection, job_id, endings)


def retry(service: Service, job_id: int) -> None:
    """Queues the failed and cancelled runs again. They and the waiting ones get today's code and firmware."""
    fingerprint = service.fingerprint()
    with service.database.write() as connection:
        job = lock_job(connection, job_id)
        failed = select(results.c.run_id).where(
            results.c.job_id == job_id, results.c.status.in_([*FINDINGS, "cancelled"])
        )
        rows = connection.execute(
            select(runs.c.id, runs.c.spec).where(runs.c.id.in_(failed)).order_by(runs.c.id)
        )
        specs = {row.id: RunSpec.model_validate_json(row.spec) for row in rows}
        is_of_a_project = connection.scalar(select(OF_A_PROJECT).select_from(jobs).where(jobs.c.id == job_id))
        if any(spec.build for spec in specs.values()) and not is_of_a_project:
            raise ConflictError(
                f"job {job_id} has a build command and belongs to no registered project; "
                "repeat the command that started it"
            )
        stale = queue.update().where(queue.c.job_id == job_id, queue.c.fingerprint != fingerprint)
        moved = connection.execute(stale.values(fingerprint=fingerprint)).rowcount
        if not specs and not moved:
            raise ConflictError(f"job {job_id} has no failed or cancelled run to retry")
        cleared = dict.fromkeys(("result", "log", "attempts", "worker", "started_at"))
        connection.execute(runs.update().where(runs.c.id.in_(failed)).values(cleared))
        connection.execute(artifacts.delete().where(artifacts.c.run_id.in_(failed)))
        connection.execute(results.delete().where(results.c.run_id.in_(failed)))
        _enqueue(service, connection, job_id, specs, fingerprint, job.board)
        status = "running" if job.status == "running" else "queued"
        connection.execute(
            jobs.update()
            .where(jobs.c.id == job_id)
            .values(status=status, finished_at=None, fingerprint=fingerprint)
        )
    service.queue_changed()
