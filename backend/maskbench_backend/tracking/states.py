"""A finding's state, which follows from the history rather than being kept in step with it."""

from sqlalchemy import Connection, case, select

from maskbench_backend.store.database import AnyRow
from maskbench_backend.store.tables import commits, findings, points, series
from maskbench_core.tracking.history import Raised

FINDINGS_WITH_COMMITS = findings.join(
    commits, (commits.c.project_id == findings.c.project_id) & (commits.c.sha == findings.c.sha)
)
STATE = case(
    (commits.c.position.is_(None), "superseded"),
    (findings.c.fixed_by.is_not(None), "fixed"),
    (findings.c.accepted_reason.is_not(None), "accepted"),
    else_="open",
)


def settle(connection: Connection, project_id: str) -> None:
    """Finds the commit that undid each finding, and forgets one that a rewrite has dropped."""
    fix = commits.alias()
    is_fixed = select(fix.c.sha).where(
        fix.c.project_id == project_id, fix.c.sha == findings.c.fixed_by, fix.c.position.is_not(None)
    )
    unsettled = (
        select(findings, commits.c.position, series.c.slot)
        .select_from(FINDINGS_WITH_COMMITS.join(series, series.c.id == findings.c.series_id))
        .where(findings.c.project_id == project_id, commits.c.position.is_not(None), ~is_fixed.exists())
    )
    for row in connection.execute(unsettled).all():
        if (fixed_by := _first_fix(connection, row)) != row.fixed_by:
            connection.execute(findings.update().where(findings.c.id == row.id).values(fixed_by=fixed_by))


def _first_fix(connection: Connection, row: AnyRow) -> str | None:
    raised = Raised.model_validate_json(row.raised)
    later = (
        select(commits.c.sha)
        .join(points, points.c.sha == commits.c.sha)
        .where(
            commits.c.project_id == row.project_id, commits.c.position > row.position, points.c.status == "ok"
        )
    )
    if raised.metric is None:
        alike = select(series.c.id).where(series.c.project_id == row.project_id, series.c.slot == row.slot)
        later = later.where(points.c.series_id.in_(alike))
    else:
        value, good = points.c[raised.metric], raised.limit if raised.kind == "over_limit" else raised.before
        rose = (raised.after or 0) > (good or 0)
        later = later.where(points.c.series_id == row.series_id, value <= good if rose else value >= good)
    if raised.kind == "leak":
        tested = later.add_columns(points.c.leaking).where(points.c.leaking.is_not(None))
        rows = connection.execute(tested.order_by(commits.c.position)).all()
        return next(
            (each.sha for each in rows if set(raised.leaking).isdisjoint(each.leaking.split("\n"))), None
        )
    found: str | None = connection.scalar(later.order_by(commits.c.position).limit(1))
    return found
