"""The one way in which runs get their results and jobs end.

Callers lock the job first and its queue rows second, so that no two transactions deadlock.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from sqlalchemy import Connection, bindparam, exists, select

from maskbench_backend.errors import NotFoundError
from maskbench_backend.services.badges import stored_badges
from maskbench_backend.store.assessments import assessment_cell
from maskbench_backend.store.database import AnyRow, Now, insert_new, storable
from maskbench_backend.store.metrics import metric_cells
from maskbench_backend.store.setups import setup_row
from maskbench_backend.store.tables import jobs, queue, results, runs, setups
from maskbench_core.records.metrics import METRICS
from maskbench_core.records.results import Result, Status
from maskbench_core.records.specs import RunSpec

MAX_LOG_CHARACTERS = 200_000
FINDINGS = tuple(status for status in get_args(Status) if Result.model_construct(status=status).is_finding)  # type: ignore[call-arg]


@dataclass(frozen=True)
class Ending:
    run_id: int
    spec: RunSpec
    result: Result
    log: str = ""
    attempts: int = 0
    worker: str | None = None
    started_at: float | None = None
    fingerprint: str | None = None
    reuse_key: str | None = None
    reused_from: int | None = None


def lock_job(connection: Connection, job_id: int) -> AnyRow:
    job = connection.execute(select(jobs).where(jobs.c.id == job_id).with_for_update(key_share=True)).first()
    if job is None:
        raise NotFoundError(f"there is no job {job_id}")
    return job


def _shortened(log: str) -> str:
    if len(log) <= MAX_LOG_CHARACTERS:
        return log
    half = MAX_LOG_CHARACTERS // 2
    return f"{log[:half]}\n[{len(log) - 2 * half:,} characters left out]\n{log[-half:]}"


def record(connection: Connection, job_id: int, endings: Sequence[Ending]) -> None:
    """Stores the results of runs that have left the queue, and ends the job if they were its last."""
    if endings:
        setup_rows = [setup_row(ending.spec, ending.result) for ending in endings]
        connection.execute(insert_new(connection, setups), sorted(setup_rows, key=lambda row: row["id"]))
        connection.execute(
            runs.update().where(runs.c.id == bindparam("run_id")),
            [
                {
                    "run_id": ending.run_id,
                    "result": ending.result.model_dump_json(),
                    "log": storable(_shortened(ending.log)),
                    "attempts": ending.attempts,
                    "worker": ending.worker,
                    "started_at": ending.started_at,
                    "reuse_key": ending.reuse_key,
                    "reused_from": ending.reused_from,
                }
                for ending in endings
            ],
        )
        connection.execute(
            results.insert().values(job_id=job_id, finished_at=Now()),
            [
                {
                    "run_id": ending.run_id,
                    "setup_id": setup["id"],
                    "status": ending.result.status,
                    "reused": ending.reused_from is not None,
                    "fingerprint": ending.fingerprint,
                    "image_hash": ending.result.image_hash and storable(ending.result.image_hash),
                    "badge": stored_badges(ending.spec, ending.result, ending.run_id),
                    "assessment": assessment_cell(ending.spec, ending.result),
                    **metric_cells(results, {name: getattr(ending.result, name) for name in METRICS}),
                }
                for ending, setup in zip(endings, setup_rows, strict=True)
            ],
        )
    if not connection.scalar(select(exists().where(queue.c.job_id == job_id))):
        _end_job(connection, job_id)


def _end_job(connection: Connection, job_id: int) -> None:
    statuses = set(connection.scalars(select(results.c.status).where(results.c.job_id == job_id).distinct()))
    status = "cancelled" if "cancelled" in statuses else "failed" if statuses & set(FINDINGS) else "done"
    connection.execute(jobs.update().where(jobs.c.id == job_id).values(status=status, finished_at=Now()))
