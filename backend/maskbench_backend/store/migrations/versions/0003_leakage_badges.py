"""What a leakage test says of an image, for every result of that image."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("results", sa.Column("image_hash", sa.Text()))
    op.add_column("results", sa.Column("badge", sa.Text()))
    tested = sa.text("badge IS NOT NULL")
    op.create_index(
        "ix_results_tested", "results", ["image_hash"], sqlite_where=tested, postgresql_where=tested
    )
