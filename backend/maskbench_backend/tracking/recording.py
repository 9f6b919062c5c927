"""Tracks commits into the store: their place in the history, their points and their findings."""

from collections.abc import Generator, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, select

from maskbench_backend.services.context import Service
from maskbench_backend.store.database import insert_new, storable
from maskbench_backend.store.metrics import metric_cells
from maskbench_backend.store.tables import commits, findings, jobs, points, series
from maskbench_backend.tracking.judgements import Writer
from maskbench_backend.tracking.measurer import Measurer
from maskbench_backend.tracking.states import FINDINGS_WITH_COMMITS, STANDING, ledger_before, settle
from maskbench_backend.tracking.stored_runs import complete_readings
from maskbench_backend.tracking.walk import CommitReport, Step, walk
from maskbench_core.records.metrics import TRACKED_METRICS
from maskbench_core.verdicts.measurements import Measured, Side, short_hash, slot_of
from maskbench_core.verdicts.raised import Raised

_SETTLE_EVERY = 500


def series_id(project_id: str, key: str) -> str:
    return short_hash(project_id, key)


def _finding_id(project_id: str, sha: str, raised: Raised) -> str:
    return short_hash(
        project_id, sha, raised.key, raised.metric or raised.analysis, raised.kind, *raised.leaking
    )


def follow_history(service: Service, project_id: str, history: Sequence[str]) -> set[str]:
    """Places the stored commits along `history`, and gives those of them that have a verdict."""
    positions = {sha: position for position, sha in enumerate(history)}
    ours = commits.c.project_id == project_id
    was_migrated = complete_readings(service, project_id)
    with service.database.write() as connection:
        stored = connection.execute(select(*commits.c["sha", "position", "verdict"]).where(ours)).all()
        moved = [
            {"moved": row.sha, "position": positions.get(row.sha)}
            for row in stored
            if row.position != positions.get(row.sha)
        ]
        if moved:
            connection.execute(commits.update().where(ours, commits.c.sha == bindparam("moved")), moved)
        if moved or was_migrated:
            settle(connection, project_id)
    return {row.sha for row in stored if row.verdict and row.sha in positions}


def track(
    service: Service, project_id: str, measurer: Measurer, history: Sequence[str], span: range
) -> Generator[CommitReport, None, None]:
    """Judges `history[span]`, after `follow_history`. What is judged stays, however this ends."""
    positions = {sha: position for position, sha in enumerate(history)}
    before = [history[span.start - 1]] if span.start else []
    earlier = {sha for sha in _last_working(service, project_id, span.start) if sha in positions}
    lead_in = measurer.repository.commits(sorted({*earlier, *before}, key=positions.__getitem__))
    with service.database.read() as connection:
        ledger = ledger_before(connection, project_id, span.start)
        stop = _end_of_dependants(connection, project_id, span.stop)
    steps = walk(measurer, lead_in, measurer.repository.commits(history[span.start : stop]), ledger)
    writer = Writer(project_id)
    try:
        for count, step in enumerate(steps):
            with service.database.write() as connection:
                if count == 0 and step.parent and step.parent.runs:
                    _store_side(connection, project_id, step.parent, positions)
                _store_step(connection, writer, project_id, step, positions)
                if count % _SETTLE_EVERY == _SETTLE_EVERY - 1:
                    settle(connection, project_id)
            if count < len(span):
                yield step.report
    finally:
        with service.database.write() as connection:
            settle(connection, project_id)
    for position in _repairs_judged_alone(service, project_id, range(span.start, stop)):
        list(track(service, project_id, measurer, history, range(position, position + 1)))


def _repairs_judged_alone(service: Service, project_id: str, judged: range) -> list[int]:
    """Later commits that fix these commits' findings, and may owe their own to not having known of them."""
    fix, own = commits.alias(), findings.alias()
    of_fix = (
        own.c.project_id == project_id,
        own.c.sha == fix.c.sha,
        own.c.metric.is_not(None),
        ~own.c.withdrawn,
    )
    query = (
        select(fix.c.position)
        .select_from(
            FINDINGS_WITH_COMMITS.join(
                fix, (fix.c.project_id == project_id) & (fix.c.sha == findings.c.fixed_by)
            )
        )
        .where(findings.c.project_id == project_id, commits.c.position.between(judged.start, judged.stop - 1))
        .where(fix.c.position >= judged.stop, select(own.c.id).where(*of_fix).exists())
    )
    with service.database.read() as connection:
        return sorted(set(connection.scalars(query)))


def _end_of_dependants(connection: Connection, project_id: str, stop: int) -> int:
    """Those after a broken commit were judged by an older baseline, so they are judged again with it."""
    later = select(*commits.c["position", "verdict"]).where(
        commits.c.project_id == project_id, commits.c.position >= stop - 1
    )
    verdicts = {row.position: row.verdict for row in connection.execute(later)}
    while verdicts.get(stop - 1) in ("failing", "missing") and verdicts.get(stop):
        stop += 1
    return stop


def _last_working(service: Service, project_id: str, start: int) -> Iterator[str]:
    """The commits at which the cases that are broken just before `start` last worked."""
    fix = commits.alias()
    fixed_before = select(fix.c.sha).where(
        fix.c.project_id == project_id, fix.c.sha == findings.c.fixed_by, fix.c.position < start
    )
    broken = select(findings.c.raised, commits.c.job_uid).select_from(FINDINGS_WITH_COMMITS)
    broken = broken.where(findings.c.project_id == project_id, findings.c.metric.is_(None), STANDING)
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
    return {
        "id": series_id(project_id, key),
        "project_id": project_id,
        "slot": slot_of(of.case, of.environment),
        "case_json": of.case.model_dump_json(),
        "environment_json": of.environment.model_dump_json(),
    }


def _measured_with(run: Measured, side: Side) -> str | None:
    """Where this changes along a series, the step is no commit's doing."""
    fingerprint = getattr(run.result, "fingerprint", None)
    return f"{fingerprint}+{side.wrapper}" if side.wrapper else fingerprint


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
                    "fingerprint": _measured_with(run, side),
                    "leaking": run.result.leakage and storable("\n".join(run.result.leakage.leaking)),
                    **metric_cells(points, {metric: run.value(metric) for metric in TRACKED_METRICS}),
                }
                for key, run in runs.items()
            ],
        )


def _store_step(
    connection: Connection, writer: Writer, project_id: str, step: Step, positions: dict[str, int]
) -> None:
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
            loosened=storable("\n".join(report.loosened)) or None,
            comparison=writer.comparison(connection, step.comparison),
            **writer.observations(connection, step.observations),
        )
    )
    _replace_findings(connection, project_id, side.commit.sha, report.findings)


def _replace_findings(connection: Connection, project_id: str, sha: str, raised: Sequence[Raised]) -> None:
    """One that is raised again keeps its id and its decisions, unless it now names other leaks."""
    rows = connection.execute(
        select(findings).where(findings.c.project_id == project_id, findings.c.sha == sha)
    )
    earlier = {row.id: (row, Raised.model_validate_json(row.raised)) for row in rows}
    for new in raised:
        connection.execute(insert_new(connection, series), _series_row(project_id, new.key, new))
        fields = {
            "series_id": series_id(project_id, new.key),
            "raised": new.model_dump_json(),
            "withdrawn": False,
        }
        alike = [
            (row.accepted_reason is None, old.key != new.key, row.id)
            for row, old in earlier.values()
            if old.identity == new.identity and set(new.leaking) <= set(old.leaking)
        ]
        if alike:
            del earlier[kept := min(alike)[-1]]
            connection.execute(findings.update().where(findings.c.id == kept).values(fields))
        else:
            named = {"id": _finding_id(project_id, sha, new), "project_id": project_id, "sha": sha}
            connection.execute(insert_new(connection, findings), named | fields | {"metric": new.metric})
    for row, _ in earlier.values():
        if row.decisions or row.accepted_reason:
            connection.execute(findings.update().where(findings.c.id == row.id).values(withdrawn=True))
        else:
            connection.execute(findings.delete().where(findings.c.id == row.id))
