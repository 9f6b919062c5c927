"""Reads jobs and their progress."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, func, select

from maskbench_backend.errors import NotFoundError
from maskbench_backend.models import PAGE_SIZE, AssessedRuns, Job, JobCounts, JobPage, JobStatus, Waiting
from maskbench_backend.services import workers
from maskbench_backend.services.context import Service
from maskbench_backend.services.paging import decode_cursor, encode_cursor
from maskbench_backend.services.recording import FINDINGS
from maskbench_backend.store import blobs
from maskbench_backend.store.database import AnyRow, moment
from maskbench_backend.store.tables import ASSESSED, jobs, queue, results
from maskbench_core.analyses.protocol import Tone
from maskbench_core.records.assessments import GRAVITIES, gravest
from maskbench_core.sweeps.config import Config, parse_config


def job_row(connection: Connection, job_id: int) -> AnyRow:
    row = connection.execute(select(jobs).where(jobs.c.id == job_id)).first()
    if row is None:
        raise NotFoundError(f"there is no job {job_id}")
    return row


def get_job(service: Service, job_id: int) -> Job:
    with service.database.read() as connection:
        return _described(connection, [job_row(connection, job_id)])[0]


def get_config(service: Service, job_id: int) -> Config:
    with service.database.read() as connection:
        return parse_config(json.loads(blobs.get(connection, job_row(connection, job_id).config)))


def list_jobs(
    service: Service, status: Sequence[JobStatus] = (), cursor: str | None = None, limit: int = PAGE_SIZE
) -> JobPage:
    """Newest first."""
    query = select(jobs).order_by(jobs.c.id.desc()).limit(limit + 1)
    if status:
        query = query.where(jobs.c.status.in_(set(status)))
    if cursor:
        query = query.where(jobs.c.id < decode_cursor(cursor, (int,))[0])
    with service.database.read() as connection:
        rows = connection.execute(query).all()
        items = _described(connection, rows[:limit])
    return JobPage(items=items, next=encode_cursor(items[-1].id) if len(rows) > limit else None)


def _groups_by_job(
    connection: Connection, job_ids: list[int], *keys: Any, only: Sequence[Any] = ()
) -> dict[int, list[AnyRow]]:
    """Counts rows by `keys`, of which the first is the job's id."""
    groups = defaultdict(list)
    for row in connection.execute(
        select(*keys, func.count().label("runs")).where(keys[0].in_(job_ids), *only).group_by(*keys)
    ):
        groups[row.job_id].append(row)
    return groups


def _described(connection: Connection, rows: Sequence[AnyRow]) -> list[Job]:
    ids = [row.id for row in rows]
    finished = _groups_by_job(
        connection, ids, results.c.job_id, results.c.status, results.c.reused, results.c.fingerprint
    )
    assessed = _groups_by_job(connection, ids, results.c.job_id, results.c.assessment, only=[ASSESSED])
    leased = queue.c.lease_token.is_not(None).label("leased")
    unfinished = _groups_by_job(
        connection, ids, queue.c.job_id, queue.c.route, queue.c.fingerprint, queue.c.reserved_for, leased
    )
    live = workers.live_workers(connection) if unfinished else []
    return [
        _job(row, finished[row.id], _assessed(assessed[row.id]), unfinished[row.id], live) for row in rows
    ]


def _assessed(groups: list[AnyRow]) -> list[AssessedRuns]:
    found = [AssessedRuns(**json.loads(group.assessment), runs=group.runs) for group in groups]
    return sorted(found, key=lambda each: (-GRAVITIES.index(each.tone), each.label))


def _tone(status: JobStatus, counts: JobCounts) -> Tone:
    has_passed = status == "done" and "ok" in counts.statuses
    of_statuses: Tone = "bad" if counts.failed else "good" if has_passed else "plain"
    return gravest([of_statuses, *(each.tone for each in counts.assessed)])


def _job(
    row: AnyRow,
    finished: list[AnyRow],
    assessed: list[AssessedRuns],
    unfinished: list[AnyRow],
    live: list[workers.LiveWorker],
) -> Job:
    statuses: Counter[Any] = Counter()
    for group in finished:
        statuses[group.status] += group.runs
    reasons: Counter[str] = Counter()
    moving = []
    for group in unfinished:
        if group.leased or group.reserved_for is not None:
            continue
        if reason := workers.why_waiting(live, group.route, group.fingerprint):
            reasons[reason] += group.runs
        else:
            moving.append(group)
    counts = JobCounts(
        total=row.total,
        queued=sum(group.runs for group in unfinished if not group.leased),
        running=sum(group.runs for group in unfinished if group.leased),
        finished=statuses.total(),
        failed=sum(statuses[status] for status in FINDINGS),
        reused=sum(group.runs for group in finished if group.reused),
        statuses=dict(statuses),
        assessed=assessed,
    )
    warnings = workers.troubles(
        worker for worker in live if any(worker.serves(group.route, group.fingerprint) for group in moving)
    )
    if foreign := sum(group.runs for group in finished if group.fingerprint not in (None, row.fingerprint)):
        # Commands print each new warning, so the number waits until it is final.
        some = "some" if unfinished else foreign
        warnings.append(
            f"the code or firmware changed during this job: {some} of its results come from another "
            "version than the job's, as their `fingerprint` shows"
        )
    return Job(
        id=row.id,
        name=row.name,
        status=row.status,
        tone=_tone(row.status, counts),
        priority=row.priority,
        counts=counts,
        waiting=[Waiting(runs=count, reason=reason) for reason, count in reasons.items()],
        warnings=warnings,
        fingerprint=row.fingerprint,
        submitted_by=row.submitted_by,
        board=row.board,
        created_at=moment(row.created_at),
        finished_at=moment(row.finished_at) if row.finished_at else None,
    )
