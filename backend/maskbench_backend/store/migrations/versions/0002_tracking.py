"""Projects, their commits, series and findings."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_METRICS = ("cycles", "random_bytes", "stack_bytes", "code_bytes", "static_ram_bytes", "instructions")


def _columns(kind: Any, *names: str, nullable: bool = False) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=nullable) for name in names]


def _refers(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [target], name=f"fk_{table}_{column}")


def upgrade() -> None:
    op.add_column("setups", sa.Column("of_a_commit", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "projects",
        *_columns(sa.Text, "id", "name", "url", "config", "submodule_sources"),
        *_columns(sa.Text, "branch", "activity", "error", nullable=True),
        *_columns(sa.Boolean, "watched"),
        *_columns(sa.Integer, "poll_seconds", "depth"),
        *_columns(sa.Double, "due_at", "leased_until", "synced_at", nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_projects"),
    )
    op.create_table(
        "project_secrets",
        *_columns(sa.Text, "project_id"),
        *_columns(sa.Text, "credentials", "webhook_secret", nullable=True),
        sa.PrimaryKeyConstraint("project_id", name="pk_project_secrets"),
        _refers("project_secrets", "project_id", "projects.id"),
    )
    jobs = ("job_uid", "parent_job_uid", "pinned_job_uid")
    op.create_table(
        "commits",
        *_columns(sa.Text, "project_id", "sha", "parents", "subject", "author"),
        *_columns(sa.BigInteger, "committed_at"),
        *_columns(sa.BigInteger, "position", nullable=True),
        *_columns(sa.Text, "verdict", "reason", "budgets", *jobs, nullable=True),
        sa.PrimaryKeyConstraint("project_id", "sha", name="pk_commits"),
        _refers("commits", "project_id", "projects.id"),
        *(_refers("commits", column, "jobs.uid") for column in jobs),
    )
    op.create_index("ix_commits_project_id_position", "commits", ["project_id", "position"])
    op.create_table(
        "series",
        *_columns(sa.Text, "id", "project_id", "slot", "case_json", "environment_json"),
        sa.PrimaryKeyConstraint("id", name="pk_series"),
        _refers("series", "project_id", "projects.id"),
    )
    op.create_index("ix_series_project_id", "series", ["project_id"])
    op.create_table(
        "points",
        *_columns(sa.Text, "series_id", "sha", "status"),
        *_columns(sa.Text, "fingerprint", nullable=True),
        *_columns(sa.BigInteger, *_METRICS, nullable=True),
        sa.PrimaryKeyConstraint("series_id", "sha", name="pk_points"),
        _refers("points", "series_id", "series.id"),
    )
    op.create_table(
        "findings",
        *_columns(sa.Text, "id", "project_id", "sha", "series_id", "raised"),
        *_columns(sa.Text, "metric", "fixed_by", "accepted_reason", "accepted_by", nullable=True),
        *_columns(sa.Double, "accepted_at", nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_findings"),
        _refers("findings", "project_id", "projects.id"),
        _refers("findings", "series_id", "series.id"),
    )
    op.create_index("ix_findings_project_id", "findings", ["project_id"])
    op.create_index("ix_findings_series_id", "findings", ["series_id"])
