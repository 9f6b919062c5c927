"""Reads a project's commits and series, and compares any two commits that it has measured."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, or_, select

from maskbench_backend.errors import NotFoundError
from maskbench_backend.models import PAGE_SIZE
from maskbench_backend.services import runs as run_service
from maskbench_backend.services.context import Service
from maskbench_backend.services.paging import decode_cursor, encode_cursor
from maskbench_backend.store.database import AnyRow, storable
from maskbench_backend.store.metrics import metric_column
from maskbench_backend.store.tables import commits, findings, jobs, points, series
from maskbench_backend.tracking.findings import WHOLE, commit_summary, finding
from maskbench_backend.tracking.judgements import Reader
from maskbench_backend.tracking.labels import series_labels
from maskbench_backend.tracking.models import CommitPage, History, Series, TrackedCommit
from maskbench_backend.tracking.projects import HAS_NUMBERS, project_row
from maskbench_backend.tracking.refs import commit_row
from maskbench_backend.tracking.states import STANDING
from maskbench_backend.tracking.stored_runs import job_runs, read_artifact
from maskbench_core.analyses.profiling import PROFILE_ARTIFACT, RunProfile
from maskbench_core.errors import BadInputError, unknown
from maskbench_core.records.metrics import TRACKED_METRICS, TrackedMetric, operations_among
from maskbench_core.sweeps.budgets import Budget
from maskbench_core.verdicts.attribution import CallDifference, call_difference, costs_by_function
from maskbench_core.verdicts.commits import Commit
from maskbench_core.verdicts.comparison import CommitComparison, CommitSummary, comparison_of
from maskbench_core.verdicts.measurements import Case, Environment, Measured, Side
from maskbench_core.verdicts.pairing import needs_more_runs, pair
from maskbench_core.verdicts.raised import Raised
from maskbench_core.verdicts.rules import compare_runs

_BUDGETS = TypeAdapter(list[Budget])


def _lines(text: str | None) -> list[str]:
    return text.split("\n") if text else []


def list_commits(
    service: Service, project: str, cursor: str | None = None, limit: int = PAGE_SIZE
) -> CommitPage:
    """Along the first parents, newest first."""
    query = select(commits, jobs.c.id.label("job_id")).outerjoin(jobs, jobs.c.uid == commits.c.job_uid)
    query = query.where(commits.c.position.is_not(None)).order_by(commits.c.position.desc()).limit(limit + 1)
    if cursor:
        query = query.where(commits.c.position < decode_cursor(cursor, (int,))[0])
    with service.database.read() as connection:
        rows = connection.execute(
            query.where(commits.c.project_id == project_row(connection, project).id)
        ).all()
    items = [
        TrackedCommit(
            **dict(commit_summary(row)),
            position=row.position,
            verdict=row.verdict,
            reason=row.reason,
            loosened=_lines(row.loosened),
            job_id=row.job_id,
        )
        for row in rows[:limit]
    ]
    return CommitPage(items=items, next=encode_cursor(items[-1].position) if len(rows) > limit else None)


def _series(connection: Connection, project_id: str, only: str | None = None) -> list[Series]:
    measured = select(commits.c.sha).where(
        commits.c.project_id == project_id, commits.c.position.is_not(None), commits.c.job_uid.is_not(None)
    )
    newest = connection.scalar(measured.order_by(commits.c.position.desc()).limit(1))
    is_current = (
        select(points.c.sha).where(points.c.series_id == series.c.id, points.c.sha == newest).exists()
    )
    others = select(points.c.other_metrics).where(
        points.c.series_id == series.c.id, points.c.other_metrics.is_not(None)
    )
    query = select(
        series, is_current.label("is_current"), others.limit(1).scalar_subquery().label("others"), HAS_NUMBERS
    )
    query = query.where(series.c.project_id == project_id)
    rows = connection.execute(query if only is None else query.where(series.c.id == storable(only))).all()
    subjects = [
        (
            Case.model_validate_json(row.case_json),
            Environment.model_validate_json(row.environment_json),
            row.has_numbers,
        )
        for row in rows
    ]
    return [
        Series(
            id=row.id,
            case=case,
            environment=environment,
            labels=labels,
            current=row.is_current,
            operations=operations_among(row.others or ()),
        )
        for row, (case, environment, _), labels in zip(rows, subjects, series_labels(subjects), strict=True)
    ]


def list_series(service: Service, project: str) -> list[Series]:
    """Those that go on first."""
    with service.database.read() as connection:
        found = _series(connection, project_row(connection, project).id)
    return sorted(
        found,
        key=lambda each: (not each.current, each.case.family, each.case.variant, each.case.shares, each.id),
    )


def get_history(service: Service, project: str, series_id: str, metric: TrackedMetric) -> History:
    if metric not in TRACKED_METRICS:
        raise BadInputError(unknown("metric", metric, TRACKED_METRICS), key="metric")
    with service.database.read() as connection:
        project_id = project_row(connection, project).id
        if not (found := _series(connection, project_id, series_id)):
            raise NotFoundError(f"the project has no series {series_id[:80]!r}")
        rows = connection.execute(
            select(
                *commits.c["sha", "position", "subject", "committed_at"],
                *(points.c.status, metric_column(points, metric), points.c.fingerprint),
            )
            .join(points, points.c.sha == commits.c.sha)
            .where(
                commits.c.project_id == project_id,
                commits.c.position.is_not(None),
                points.c.series_id == series_id,
            )
            .order_by(commits.c.position)
        ).all()
        of_metric = or_(findings.c.metric == metric, findings.c.metric.is_(None))
        marked = WHOLE.where(findings.c.series_id == series_id, of_metric, STANDING)
        raised = [finding(row) for row in connection.execute(marked.order_by(commits.c.position))]
    columns: Iterable[Any] = zip(*rows, strict=True) if rows else [()] * 7
    names = ("shas", "positions", "subjects", "times", "statuses", "values")
    return History(
        series=found[0],
        metric=metric,
        upgrades=[new[0] for old, new in pairwise(rows) if old[-1] != new[-1]],
        findings=raised,
        **dict(zip(names, columns, strict=False)),
    )


def _side(row: AnyRow, measured: Sequence[Measured], notes: list[str]) -> Side:
    commit = Commit(row.sha, tuple(row.parents.split()), row.subject, row.author, row.committed_at)
    error = BadInputError(row.reason or "it has no config") if row.job_uid is None else None
    return Side(commit, measured, _BUDGETS.validate_json(row.budgets or "[]"), error=error, notes=notes)


def compare_commits(service: Service, project: str, base: str | None, head: str) -> CommitComparison:
    """Without `base`, as the head was judged: against its first parent, or the last commit that worked."""
    with service.database.read() as connection:
        project_id = project_row(connection, project).id
        after = commit_row(connection, project_id, head, "head")
        parents = after.parents.split()
        before = commit_row(connection, project_id, base, "base") if base else None
        if after.comparison and (judged := _as_judged(connection, after, before)):
            return judged
        if not (before or parents):
            raise BadInputError("the head has no parent, so name a base", key="base")
        before = before or commit_row(connection, project_id, _blamed_base(connection, after), "base")
        # The parent as it was measured along with the head.
        base_job = after.parent_job_uid if parents[:1] == [before.sha] else None
        old, new, pinned = (
            job_runs(connection, uid)
            for uid in (base_job or before.job_uid, after.job_uid, after.pinned_job_uid)
        )
    notes = []
    if len({getattr(run.result, "fingerprint", None) for run in (*old, *new)} - {None}) > 1:
        notes.append("two versions of maskbench measured these, which may account for a difference")
    if any(needs_more_runs(*each) for each in pair(old, new)):
        notes.append(
            "their leakage tests or seeds differ, and this page has only each commit's own runs; "
            "`maskbench compare` also measures each under the other's, and may find more"
        )
    sides = _side(before, old, []), _side(after, new, notes)
    costs = partial(costs_by_function, partial(read_artifact, service))
    return comparison_of(*sides, compare_runs(old, new, sides[1].budgets, pinned, costs))


def _as_judged(connection: Connection, head: AnyRow, wanted: AnyRow | None) -> CommitComparison | None:
    """None if the base that is `wanted` is not the one that all its cases were judged by."""
    judged = Reader(connection, head.project_id).comparison(head.comparison)
    parent = next(iter(head.parents.split()), None)
    bases = {case.baseline_commit or parent for case in judged.cases} or {parent}
    if wanted and bases != {wanted.sha}:
        return None
    sha = next(iter(bases)) if len(bases) == 1 else parent
    base = connection.execute(
        select(commits).where(commits.c.project_id == head.project_id, commits.c.sha == sha)
    ).first()
    return CommitComparison(
        base=commit_summary(base)
        if base
        else CommitSummary.of(Commit(sha or "", subject="" if sha else "none")),
        head=commit_summary(head),
        verdict=head.verdict,
        loosened=_lines(head.loosened),
        **dict(judged),
    )


def _blamed_base(connection: Connection, head: AnyRow) -> str:
    """The commit that its findings were raised against, or else its first parent."""
    own = (findings.c.project_id == head.project_id, findings.c.sha == head.sha)
    raised = connection.scalar(select(findings.c.raised).where(*own).order_by(findings.c.id).limit(1))
    return (raised and Raised.model_validate_json(raised).base) or str(head.parents.split()[0])


def compare_profiles(service: Service, base_run: int, head_run: int) -> CallDifference:
    base, head = (
        RunProfile.model_validate_json(run_service.get_artifact(service, run_id, PROFILE_ARTIFACT)).tree
        for run_id in (base_run, head_run)
    )
    return call_difference([base], [head])
