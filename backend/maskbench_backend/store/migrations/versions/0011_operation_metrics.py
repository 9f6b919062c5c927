"""Key generation and encapsulation became metrics, so the results that have them must be found by them."""

from alembic import op

from maskbench_backend.store.metrics import index_operations

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    index_operations(op.get_bind())
