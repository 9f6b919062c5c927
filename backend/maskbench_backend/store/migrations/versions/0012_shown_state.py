"""The verdicts and the board of a job, the start of a worker, and the branches and tags of a project."""

import sqlalchemy as sa
from alembic import op

from maskbench_backend.store.assessments import index_assessments

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("results", sa.Column("assessment", sa.Text()))
    assessed = sa.text("assessment IS NOT NULL")
    op.create_index(
        "ix_results_assessed",
        "results",
        ["job_id", "assessment"],
        sqlite_where=assessed,
        postgresql_where=assessed,
    )
    index_assessments(op.get_bind())
    op.add_column("jobs", sa.Column("board", sa.Text()))
    op.add_column("workers", sa.Column("first_seen", sa.Double()))
    op.create_table(
        "refs",
        sa.Column("project_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("sha", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name="fk_refs_project_id"),
        sa.PrimaryKeyConstraint("project_id", "name", name="pk_refs"),
    )
