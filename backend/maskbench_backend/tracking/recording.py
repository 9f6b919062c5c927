"""Tracks commits into the store: their place in the history, their points and their findings."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, select

from maskbench_backend.services.context import Service
from maskbench_backend.services.recording import storable
from maskbench_backend.store.database import insert_new
from maskbench_backend.store.tables import commits, findings, jobs, points, series
from maskbench_backend.tracking.states import FINDINGS_WITH_COMMITS, settle
from maskbench_core.tracking.budgets import METRICS
from maskbench_core.tracking.comparison import Measurer
from maskbench_core.tracking.history import CommitReport, Raised, Step, walk
from maskbench_core.tracking.measurements import Measured, Side, short_hash

_SETTLE_EVERY = 500


def series_id(project_id: str, key: str) -> str:
    return short_hash(project_id, key)


def finding_id(project_id: str, sha: str | None, raised: Raised) -> str:
    """The same whenever the commit is tracked again, so that a decision about it stays."""
    return short_hash(project_id, sha, raised.key, raised.metric, raised.kind)


def follow_history(service: Service, project_id: str, history: Sequence[str]) -> set[str]:
    """Places the stored commits along `history`, and gives those of them that have a verdict."""
    positions = {sha: position for position, sha in enumerate(history)}
    ours = commits.c.project_id == project_id
    with service.database.write() as connection:
        stored = connection.execute(select(*commits.c["sha", "position", "verdict"]).where(ours)).all()
        moved = [
            {"moved": row.sha, "position": positions.get(row.sha)}
            for row in stored
            if row.position != positions.get(row.sha)
        ]
        if moved:
            connection.execute(commits.update().where(ours, commits.c.sha == bindparam("moved")), moved)
            settle(connection, project_id)
    return {row.sha for row in stored if row.verdict and row.sha in positions}


def track(
    service: Service, project_id: str, measurer: Measurer, history: Sequence[str], span: range
) -> Iterator[CommitReport]:
    """Judges `history[span]`, after `follow_history`. What is judged stays, however this ends."""
    positions = {sha: position for position, sha in enumerate(history)}
    before = [history[span.start - 1]] if span.start else []
    earlier = {sha for sha in _last_working(service, project_id, span.start) if sha in positions}
    lead_in = measurer.repository.commits(sorted({*earlier, *before}, key=positions.__getitem__))
    steps = walk(measurer, lead_in, measurer.repository.commits(history[span.start : span.stop]))
    try:
        for count, step in enumerate(steps):
            with service.database.write() as connection:
                if count == 0 and step.parent and step.parent.runs:
                    _store_side(connection, project_id, step.parent, positions)
                _store_step(connection, project_id, step, positions)
                if count % _SETTLE_EVERY == _SETTLE_EVERY - 1:
                    settle(connection, project_id)
            yield step.report
    finally:
        with service.database.write() as connection:
            settle(connection, project_id)


def _last_working(service: Service, project_id: str, start: int) -> Iterator[str]:
    """The commits at which the cases that are broken just before `start` last worked."""
    fix = commits.alias()
    fixed_before = select(fix.c.sha).where(
        fix.c.project_id == project_id, fix.c.sha == findings.c.fixed_by, fix.c.position < start
    )
    broken = select(findings.c.raised, commits.c.job_uid).select_from(FINDINGS_WITH_COMMITS)
    broken = broken.where(findings.c.project_id == project_id, findings.c.metric.is_(None))
    with service.database.read() as connection:
        rows = connection.execute(broken.where(commits.c.position < start, ~fixed_before.exists())).all()
    for row in rows:
        raised = Raised.model_validate_json(row.raised)
        # A case that a working config dropped is gone for good.
        if raised.base and (raised.kind == "failing" or row.job_uid is None):
            yield raised.base


def _job_uid(side: Side | None) -> Any:
    return (
        select(jobs.c.uid).where(jobs.c.id == side.job_id).scalar_subquery() if side and side.job_id else None
    )


def _series_row(project_id: str, key: str, of: Measured | Raised) -> dict[str, Any]:
    chosen = of.environment.model_dump(include={"target", "profile", "rng", "flags", "seed"})
    return {
        "id": series_id(project_id, key),
        "project_id": project_id,
        "slot": short_hash(of.case.model_dump(exclude={"details", "workload"}), chosen),
        "case_json": of.case.model_dump_json(),
        "environment_json": of.environment.model_dump_json(),
    }


def _store_side(connection: Connection, project_id: str, side: Side, positions: dict[str, int]) -> None:
    commit = side.commit
    connection.execute(
        insert_new(connection, commits).values(
            project_id=project_id,
            sha=commit.sha,
            parents=" ".join(commit.parents),
            subject=storable(commit.subject),
            author=storable(commit.author),
            committed_at=commit.committed_at,
            position=positions[commit.sha],
            job_uid=_job_uid(side),
        )
    )
    runs = {series_id(project_id, run.series_key): run for run in side.runs}
    if runs:
        rows = [_series_row(project_id, run.series_key, run) for _, run in sorted(runs.items())]
        connection.execute(insert_new(connection, series), rows)
        connection.execute(points.delete().where(points.c.sha == commit.sha, points.c.series_id.in_(runs)))
        connection.execute(
            insert_new(connection, points),
            [
                {
                    "series_id": key,
                    "sha": commit.sha,
                    "status": run.result.status,
                    "fingerprint": getattr(run.result, "fingerprint", None),
                    "leaking": run.result.leakage and storable("\n".join(run.result.leakage.leaking)),
                    **{metric: run.value(metric) for metric in METRICS},
                }
                for key, run in runs.items()
            ],
        )


def _store_step(connection: Connection, project_id: str, step: Step, positions: dict[str, int]) -> None:
    side, report = step.side, step.report
    _store_side(connection, project_id, side, positions)
    connection.execute(
        commits.update()
        .where(commits.c.project_id == project_id, commits.c.sha == side.commit.sha)
        .values(
            verdict=report.verdict,
            reason=report.reason and storable(report.reason),
            budgets=f"[{','.join(budget.model_dump_json(exclude_defaults=True) for budget in side.budgets)}]",
            job_uid=_job_uid(side),
            parent_job_uid=_job_uid(step.parent),
            pinned_job_uid=_job_uid(step.release),
        )
    )
    for raised in report.findings:
        connection.execute(insert_new(connection, series), _series_row(project_id, raised.key, raised))
        connection.execute(
            insert_new(connection, findings).values(
                id=finding_id(project_id, side.commit.sha, raised),
                project_id=project_id,
                sha=side.commit.sha,
                series_id=series_id(project_id, raised.key),
                metric=raised.metric,
                raised=raised.model_dump_json(),
            )
        )
