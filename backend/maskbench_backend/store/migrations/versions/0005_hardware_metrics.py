"""The metrics of the rtl target, for results and for tracked commits."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for table in ("results", "points"):
        for name in ("latency", "random_bits", "flip_flops", "luts", "cells", "logic_depth"):
            op.add_column(table, sa.Column(name, sa.BigInteger()))
