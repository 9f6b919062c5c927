"""Reads runs, their logs and their artifacts."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from maskbench_backend.errors import NotFoundError
from maskbench_backend.models import PAGE_SIZE, Artifact, Run, RunPage, RunState
from maskbench_backend.reports.labels import labeller
from maskbench_backend.services import workers
from maskbench_backend.services.badges import with_badges
from maskbench_backend.services.context import Service
from maskbench_backend.services.jobs import job_row
from maskbench_backend.services.paging import decode_cursor, encode_cursor
from maskbench_backend.services.results import stored_result
from maskbench_backend.store import blobs, tables
from maskbench_backend.store.database import AnyRow, moment
from maskbench_backend.store.tables import artifacts, inputs, queue, results, runs, setups
from maskbench_core.errors import unknown
from maskbench_core.records.results import Status
from maskbench_core.records.specs import RunSpec

_RUNS = (
    select(
        runs.c.id.label("run_id"),
        *runs.c["job_id", "spec", "result", "reused_from"],
        *results.c["status", "reused", "fingerprint", "finished_at"],
        setups.c.axes,
        *queue.c["route", "lease_token", "reserved_for"],
        queue.c.fingerprint.label("needed_fingerprint"),
        *(
            func.coalesce(queue.c[name], runs.c[name]).label(name)
            for name in ("attempts", "worker", "started_at")
        ),
    )
    .outerjoin(results, results.c.run_id == runs.c.id)
    .outerjoin(setups, setups.c.id == results.c.setup_id)
    .outerjoin(queue, queue.c.run_id == runs.c.id)
    .order_by(runs.c.id)
)
_IN_STATE = {
    "queued": queue.c.run_id.is_not(None) & queue.c.lease_token.is_(None),
    "running": queue.c.lease_token.is_not(None),
    "finished": results.c.run_id.is_not(None),
}


def _no_such(run_id: int) -> NotFoundError:
    return NotFoundError(f"there is no run {run_id}")


def get_run(service: Service, run_id: int) -> Run:
    with service.database.read() as connection:
        rows = connection.execute(_RUNS.where(runs.c.id == run_id)).all()
        if not rows:
            raise _no_such(run_id)
        return _described(connection, rows)[0]


def list_runs(
    service: Service,
    job_id: int,
    state: RunState | None = None,
    status: Sequence[Status] = (),
    cursor: str | None = None,
    limit: int = PAGE_SIZE,
) -> RunPage:
    """In the order of the sweep."""
    query = _RUNS.where(runs.c.job_id == job_id).limit(limit + 1)
    if state:
        query = query.where(_IN_STATE[state])
    if status:
        query = query.where(results.c.status.in_(set(status)))
    if cursor:
        query = query.where(runs.c.id > decode_cursor(cursor, (int,))[0])
    with service.database.read() as connection:
        job_row(connection, job_id)
        rows = connection.execute(query).all()
        items = _described(connection, rows[:limit])
    return RunPage(items=items, next=encode_cursor(items[-1].id) if len(rows) > limit else None)


def _described(connection: Connection, rows: Sequence[AnyRow]) -> list[Run]:
    files = defaultdict(list)
    listed = select(artifacts, tables.blobs.c.size).join(tables.blobs).order_by(artifacts.c.name)
    for file in connection.execute(listed.where(artifacts.c.run_id.in_([row.run_id for row in rows]))):
        files[file.run_id].append(Artifact(name=file.name, size=file.size, sha256=file.sha256))
    stored = with_badges(connection, [stored_result(row) for row in rows if row.result])
    finished = {result.run_id: result for result in stored}
    live = workers.live_workers(connection)
    needs = {(row.route, row.needed_fingerprint) for row in rows if row.route}
    reasons = {need: workers.why_waiting(live, *need) for need in needs}
    specs = {row.run_id: RunSpec.model_validate_json(row.spec) for row in rows}
    labels = labeller()
    return [
        Run(
            id=row.run_id,
            job_id=row.job_id,
            state="finished" if row.result else "running" if row.lease_token else "queued",
            spec=specs[row.run_id],
            result=finished.get(row.run_id),
            labels=labels.of_setup(row.axes, row.status == "ok")
            if row.axes
            else labels.of_spec(specs[row.run_id]),
            waiting=None
            if row.lease_token or row.reserved_for
            else reasons.get((row.route, row.needed_fingerprint)),
            attempts=row.attempts or 0,
            worker=row.worker,
            started_at=moment(row.started_at) if row.started_at else None,
            artifacts=files[row.run_id],
        )
        for row in rows
    ]


def get_log(service: Service, run_id: int) -> str:
    with service.database.read() as connection:
        row = connection.execute(select(runs.c.log).where(runs.c.id == run_id)).first()
    if row is None:
        raise _no_such(run_id)
    return str(row.log or "")


def get_artifact(service: Service, run_id: int, name: str) -> bytes:
    with service.database.read() as connection:
        if connection.scalar(select(runs.c.id).where(runs.c.id == run_id)) is None:
            raise _no_such(run_id)
        kept = {
            row.name: row.sha256
            for row in connection.execute(select(artifacts).where(artifacts.c.run_id == run_id))
        }
        if not kept:
            raise NotFoundError(f"run {run_id} has no artifacts: it has made none, or they were pruned")
        if name not in kept:
            raise NotFoundError(unknown("artifact", name, kept))
        return blobs.get(connection, kept[name])


def get_input(service: Service, sha256: str) -> bytes:
    """A file that a user submitted."""
    with service.database.read() as connection:
        if connection.scalar(select(inputs.c.job_id).where(inputs.c.sha256 == sha256).limit(1)) is None:
            raise NotFoundError(f"no job has the file {sha256}")
        return blobs.get(connection, sha256)


def files_of(service: Service, specs: Sequence[RunSpec]) -> dict[str, bytes]:
    digests = {name: digest for spec in specs for name, digest in spec.files.items()}
    return {name: get_input(service, digest) for name, digest in digests.items()}
