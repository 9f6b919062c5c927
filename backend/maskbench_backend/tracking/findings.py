"""Lists findings, and records what was decided about them."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import TypeAdapter
from sqlalchemy import Connection, Select, select, tuple_

from maskbench_backend.errors import ConflictError, NotFoundError
from maskbench_backend.models import PAGE_SIZE
from maskbench_backend.services.context import Service
from maskbench_backend.services.paging import decode_cursor, encode_cursor
from maskbench_backend.store.database import AnyRow, Now, moment, storable
from maskbench_backend.store.tables import commits, findings, projects
from maskbench_backend.tracking.labels import series_labels
from maskbench_backend.tracking.models import Decision, Finding, FindingPage, FindingState
from maskbench_backend.tracking.projects import project_row
from maskbench_backend.tracking.states import FINDINGS_WITH_COMMITS, STATE
from maskbench_backend.tracking.walk import CommitReport
from maskbench_core.errors import BadInputError
from maskbench_core.verdicts.comparison import CommitSummary
from maskbench_core.verdicts.raised import Raised

_DECISIONS = TypeAdapter(list[Decision])
WHOLE: Select[Any] = select(
    findings,
    *commits.c["parents", "subject", "author", "committed_at"],
    projects.c.name,
    STATE.label("state"),
).select_from(FINDINGS_WITH_COMMITS.join(projects, projects.c.id == findings.c.project_id))


def commit_summary(row: AnyRow) -> CommitSummary:
    return CommitSummary(
        sha=row.sha,
        parents=row.parents.split(),
        subject=row.subject,
        author=row.author,
        committed_at=datetime.fromtimestamp(row.committed_at, UTC),
    )


def finding(row: AnyRow) -> Finding:
    raised = Raised.model_validate_json(row.raised)
    return Finding(
        **dict(raised),
        labels=series_labels([(raised.case, raised.environment, raised.after is not None)])[0],
        **{
            name: getattr(row, name) for name in ("id", "state", "fixed_by", "accepted_reason", "accepted_by")
        },
        project=row.project_id,
        project_name=row.name,
        series=row.series_id,
        commit=commit_summary(row),
        accepted_at=moment(row.accepted_at) if row.accepted_at else None,
        decisions=_decisions(row),
    )


def _decisions(row: AnyRow) -> list[Decision]:
    if row.decisions:
        return _DECISIONS.validate_json(row.decisions)
    if row.accepted_reason is None:
        return []
    return [
        Decision(
            action="accepted", reason=row.accepted_reason, by=row.accepted_by, at=moment(row.accepted_at)
        )
    ]


def list_findings(
    service: Service,
    project: str | None = None,
    state: Sequence[FindingState] = (),
    cursor: str | None = None,
    limit: int = PAGE_SIZE,
) -> FindingPage:
    """The newest commit first."""
    key = (commits.c.committed_at, findings.c.sha, findings.c.id)
    query = WHOLE.order_by(*(column.desc() for column in key)).limit(limit + 1)
    if state:
        query = query.where(STATE.in_(state))
    if cursor:
        query = query.where(tuple_(*key) < tuple(decode_cursor(cursor, (int,), (str,), (str,))))
    with service.database.read() as connection:
        if project is not None:
            query = query.where(findings.c.project_id == project_row(connection, project).id)
        rows = connection.execute(query).all()
    last = rows[limit - 1] if len(rows) > limit else None
    return FindingPage(
        items=[finding(row) for row in rows[:limit]],
        next=encode_cursor(last.committed_at, last.sha, last.id) if last else None,
    )


def _find(connection: Connection, finding_id: str, *, to_change: bool = False) -> Finding:
    query = WHOLE.where(findings.c.id == storable(finding_id).strip().lower())
    row = connection.execute(query.with_for_update(of=findings) if to_change else query).first()
    if row is None:
        raise NotFoundError(f"there is no finding {finding_id[:80]!r}")
    return finding(row)


def get_finding(service: Service, finding_id: str) -> Finding:
    with service.database.read() as connection:
        return _find(connection, finding_id)


def reported(service: Service, project_id: str, report: CommitReport) -> list[Finding]:
    """The report's findings as they are stored, in its order."""
    if not report.findings:
        return []
    query = WHOLE.where(findings.c.project_id == project_id, findings.c.sha == report.commit.sha)
    with service.database.read() as connection:
        stored = [finding(row) for row in connection.execute(query.where(~findings.c.withdrawn))]
    by_identity = {(each.key, each.identity): each for each in stored}
    return [by_identity[each.key, each.identity] for each in report.findings]


def accept(
    service: Service, finding_id: str, reason: str, by: str | None, seen: int | None = None
) -> Finding:
    """`seen` is how many decisions the caller knows of. Without it, an accepted finding is refused."""
    if not (reason := storable(reason.strip())):
        raise BadInputError("say why the change is right", key="reason")
    with service.database.write() as connection:
        found = _find(connection, finding_id, to_change=True)
        if found.state == "accepted" and (found.accepted_reason, found.accepted_by) == (reason, by):
            return found
        _refuse_if_stale(
            found, is_stale=found.state == "accepted" if seen is None else seen != len(found.decisions)
        )
        return _decide(connection, found, "accepted", reason, by)


def reopen(
    service: Service,
    finding_id: str,
    reason: str | None = None,
    by: str | None = None,
    seen: int | None = None,
) -> Finding:
    with service.database.write() as connection:
        found = _find(connection, finding_id, to_change=True)
        _refuse_if_stale(found, is_stale=seen not in (None, len(found.decisions)))
        if found.state == "open":
            return found
        return _decide(connection, found, "reopened", storable(reason or "").strip() or None, by)


def _refuse_if_stale(found: Finding, is_stale: bool) -> None:
    if found.state not in ("open", "accepted"):
        raise ConflictError(f"finding {found.id} is {found.state}, so there is nothing to decide")
    if is_stale and not found.decisions:
        raise ConflictError(f"finding {found.id} has no decision yet", key="seen")
    if is_stale:
        last = found.decisions[-1]
        who, why = f" by {last.by}" if last.by else "", f" ({last.reason!r})" if last.reason else ""
        raise ConflictError(
            f"finding {found.id} has been {last.action}{who}{why}, so your decision was not recorded"
        )


def _decide(
    connection: Connection,
    found: Finding,
    action: Literal["accepted", "reopened"],
    reason: str | None,
    by: str | None,
) -> Finding:
    now = connection.execute(select(Now())).scalar_one()
    decisions = [*found.decisions, Decision(action=action, reason=reason, by=by, at=moment(now))]
    acceptance = {"accepted_reason": reason, "accepted_by": by, "accepted_at": now}
    connection.execute(
        findings.update()
        .where(findings.c.id == found.id)
        .values(
            decisions=_DECISIONS.dump_json(decisions).decode(),
            **(acceptance if action == "accepted" else dict.fromkeys(acceptance)),
        )
    )
    return _find(connection, found.id)
