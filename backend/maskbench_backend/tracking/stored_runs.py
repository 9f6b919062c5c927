"""A commit's runs as the store has them, and readings for the commits that were judged without any."""

from functools import lru_cache, partial

from sqlalchemy import Connection, select

from maskbench_backend.errors import NotFoundError
from maskbench_backend.services import runs as run_service
from maskbench_backend.services.context import Service
from maskbench_backend.services.results import stored_result
from maskbench_backend.store.tables import commits, jobs, results, runs
from maskbench_backend.tracking.judgements import Writer
from maskbench_core.records.specs import RunSpec
from maskbench_core.verdicts.attribution import costs_by_function
from maskbench_core.verdicts.measurements import Measured, as_measured
from maskbench_core.verdicts.pairing import pair
from maskbench_core.verdicts.readings import Observer


def read_artifact(service: Service, run_id: int, name: str) -> bytes | None:
    try:
        return run_service.get_artifact(service, run_id, name)
    except NotFoundError:
        return None


def job_runs(connection: Connection, job_uid: str | None) -> list[Measured]:
    query = (
        select(
            *results.c["run_id", "job_id", "finished_at", "reused", "fingerprint"],
            *runs.c["spec", "result", "reused_from"],
        )
        .join(runs, runs.c.id == results.c.run_id)
        .join(jobs, jobs.c.id == results.c.job_id)
        .where(jobs.c.uid == job_uid, results.c.status != "cancelled")
        .order_by(results.c.run_id)
    )
    rows = connection.execute(query)
    return as_measured(
        [(RunSpec.model_validate_json(row.spec), stored_result(row), row.run_id) for row in rows]
    )


def complete_readings(service: Service, project_id: str) -> bool:
    """Migrates the commits of schema 0006 from their jobs, whether upgraded or imported. Says if any were."""
    ours = commits.c.project_id == project_id
    query = select(commits).where(ours, commits.c.verdict.is_not(None), commits.c.readings.is_(None))
    with service.database.read() as connection:
        rows = connection.execute(
            query.order_by(commits.c.position.nulls_last(), commits.c.committed_at)
        ).all()

    @lru_cache(4)
    def runs_of(job_uid: str | None) -> list[Measured]:
        with service.database.read() as connection:
            return job_runs(connection, job_uid)

    observer, writer = (
        Observer(partial(costs_by_function, partial(read_artifact, service))),
        Writer(project_id),
    )
    working: dict[str, Measured] = {}
    for row in rows:
        parent = runs_of(row.parent_job_uid)
        if parent:
            working = {
                run.series_key: run if run.is_ok else working.get(run.series_key, run) for run in parent
            }
        pairs = pair(list(working.values()), runs_of(row.job_uid))
        of_parent = {run.run_id for run in parent}
        observations = observer.observe(
            pairs, [bool(old and old.run_id not in of_parent) for old, _ in pairs]
        )
        with service.database.write() as connection:
            named = writer.observations(connection, observations)
            connection.execute(commits.update().where(ours, commits.c.sha == row.sha).values(named))
    return bool(rows)
