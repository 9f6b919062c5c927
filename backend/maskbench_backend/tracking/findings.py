"""Lists findings, and records what was decided about them."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Select, select, tuple_

from maskbench_backend.errors import ConflictError, NotFoundError
from maskbench_backend.models import PAGE_SIZE
from maskbench_backend.services.context import Service
from maskbench_backend.services.paging import decode_cursor, encode_cursor
from maskbench_backend.services.recording import storable
from maskbench_backend.store.database import AnyRow, Now, moment
from maskbench_backend.store.tables import commits, findings, projects
from maskbench_backend.tracking.models import Finding, FindingPage, FindingState
from maskbench_backend.tracking.projects import project_row
from maskbench_backend.tracking.states import FINDINGS_WITH_COMMITS, STATE
from maskbench_core.errors import BadInputError
from maskbench_core.tracking.comparison import CommitSummary
from maskbench_core.tracking.history import Raised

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
    return Finding(
        **dict(Raised.model_validate_json(row.raised)),
        **{
            name: getattr(row, name) for name in ("id", "state", "fixed_by", "accepted_reason", "accepted_by")
        },
        project=row.project_id,
        project_name=row.name,
        series=row.series_id,
        commit=commit_summary(row),
        accepted_at=moment(row.accepted_at) if row.accepted_at else None,
    )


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


def _find(connection: Connection, finding_id: str) -> Finding:
    row = connection.execute(WHOLE.where(findings.c.id == storable(finding_id).strip().lower())).first()
    if row is None:
        raise NotFoundError(f"there is no finding {finding_id[:80]!r}")
    return finding(row)


def get_finding(service: Service, finding_id: str) -> Finding:
    with service.database.read() as connection:
        return _find(connection, finding_id)


def accept(service: Service, finding_id: str, reason: str, by: str | None) -> Finding:
    if not reason.strip():
        raise BadInputError("say why the change is right", key="reason")
    decision = {"accepted_reason": storable(reason.strip()), "accepted_by": by, "accepted_at": Now()}
    return _decide(service, finding_id, decision)


def reopen(service: Service, finding_id: str) -> Finding:
    undecided = dict.fromkeys(("accepted_reason", "accepted_by", "accepted_at"))
    return _decide(service, finding_id, undecided)


def _decide(service: Service, finding_id: str, decision: dict[str, Any]) -> Finding:
    with service.database.write() as connection:
        found = _find(connection, finding_id)
        if found.state not in ("open", "accepted"):
            raise ConflictError(f"finding {found.id} is {found.state}, so there is nothing to decide")
        connection.execute(findings.update().where(findings.c.id == found.id).values(decision))
        return _find(connection, found.id)
