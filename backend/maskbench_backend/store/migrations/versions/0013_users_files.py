"""Two versions of a user's code, or two sets of its defines, became two setups."""

from alembic import op

from maskbench_backend.store.setups import separate_users_files

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    separate_users_files(op.get_bind())
