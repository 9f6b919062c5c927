"""Self-tests that are asked of a worker's board."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("workers", sa.Column("check_wanted", sa.Integer()))
