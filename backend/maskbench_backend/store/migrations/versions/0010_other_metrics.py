"""A place for every metric that has no column, so that a new one needs no migration."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    for table in ("results", "points"):
        op.add_column(table, sa.Column("other_metrics", sa.JSON(none_as_null=True)))
