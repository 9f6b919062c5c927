"""What leaks at each commit, from which a leak's finding knows its fix."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("points", sa.Column("leaking", sa.Text()))
