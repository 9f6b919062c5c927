"""A finding's state, which follows from the history rather than being kept in step with it."""

from collections import defaultdict

from sqlalchemy import Connection, case, or_, select

from maskbench_backend.store.tables import commits, findings
from maskbench_backend.tracking.judgements import Reader
from maskbench_core.verdicts.commits import Commit
from maskbench_core.verdicts.ledger import Ledger
from maskbench_core.verdicts.raised import Raised

FINDINGS_WITH_COMMITS = findings.join(
    commits, (commits.c.project_id == findings.c.project_id) & (commits.c.sha == findings.c.sha)
)
STATE = case(
    (or_(commits.c.position.is_(None), findings.c.withdrawn), "superseded"),
    (findings.c.fixed_by.is_not(None), "fixed"),
    (findings.c.accepted_reason.is_not(None), "accepted"),
    else_="open",
)
STANDING = commits.c.position.is_not(None) & ~findings.c.withdrawn


class _Replay:
    def __init__(self, connection: Connection, project_id: str) -> None:
        self._connection = connection
        self._project_id = project_id
        query = select(findings).select_from(FINDINGS_WITH_COMMITS)
        rows = connection.execute(query.where(findings.c.project_id == project_id, STANDING))
        self.findings = [(row, Raised.model_validate_json(row.raised)) for row in rows]

    def ledger(self, before: int | None = None) -> Ledger:
        accepted = {(row.sha, raised.identity) for row, raised in self.findings if row.accepted_reason}
        ledger = Ledger(lambda sha, raised: (sha, raised.identity) in accepted)
        raised_at = defaultdict(list)
        for row, raised in self.findings:
            raised_at[row.sha].append(raised)
        query = select(*commits.c["sha", "parents", "subject", "baselines", "readings"]).where(
            commits.c.project_id == self._project_id,
            commits.c.readings.is_not(None),
            commits.c.position.is_not(None) if before is None else commits.c.position < before,
        )
        reader, previous = Reader(self._connection, self._project_id), None
        for row in self._connection.execute(query.order_by(commits.c.position)).all():
            if row.sha in raised_at or not previous == row.baselines == row.readings:
                commit = Commit(row.sha, tuple(row.parents.split()), row.subject)
                ledger.replay(commit, reader.observations(row.baselines, row.readings), raised_at[row.sha])
            previous = row.readings
        return ledger


def ledger_before(connection: Connection, project_id: str, position: int) -> Ledger:
    return _Replay(connection, project_id).ledger(position)


def settle(connection: Connection, project_id: str) -> None:
    """Finds the commit that undid each finding, and forgets one that a rewrite has dropped."""
    replay = _Replay(connection, project_id)
    if not replay.findings:
        return
    fixes = {
        (each.sha, each.finding.key, each.finding.identity): each.fixed_by for each in replay.ledger().entries
    }
    for row, raised in replay.findings:
        if (fixed_by := fixes.get((row.sha, raised.key, raised.identity), row.fixed_by)) != row.fixed_by:
            connection.execute(findings.update().where(findings.c.id == row.id).values(fixed_by=fixed_by))
