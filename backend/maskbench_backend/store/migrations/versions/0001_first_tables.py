"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "blobs",
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("deflated", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("sha256", name="pk_blobs"),
    )
    op.create_table(
        "setups",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("family", sa.Text(), nullable=False),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("shares", sa.BigInteger(), nullable=False),
        sa.Column("params", sa.Text(), nullable=False),
        sa.Column("bindings", sa.Text(), nullable=False),
        sa.Column("flags", sa.Text(), nullable=False),
        sa.Column("workload", sa.BigInteger(), nullable=False),
        sa.Column("profile", sa.Text(), nullable=False),
        sa.Column("rng", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("toolchain", sa.Text()),
        sa.Column("toolchain_version", sa.Text()),
        sa.Column("model_version", sa.Text()),
        sa.Column("provenance", sa.Text(), nullable=False),
        sa.Column("seed", sa.BigInteger(), nullable=False),
        sa.Column("claim", sa.Text()),
        sa.Column("hardened", sa.Boolean(), nullable=False),
        sa.Column("axes", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_setups"),
    )
    op.create_index("ix_setups_family_variant_shares", "setups", ["family", "variant", "shares"])
    op.create_table(
        "tokens",
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("scopes", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("revoked_at", sa.Double()),
        sa.PrimaryKeyConstraint("sha256", name="pk_tokens"),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("presence", sa.Text(), nullable=False),
        sa.Column("local", sa.Boolean(), nullable=False),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("last_seen", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_workers"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", ID, nullable=False),
        sa.Column("uid", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("config", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("allow_reuse", sa.Boolean(), nullable=False),
        sa.Column("submitted_by", sa.Text()),
        sa.Column("idempotency_key", sa.Text()),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("finished_at", sa.Double()),
        sa.ForeignKeyConstraint(["config"], ["blobs.sha256"], name="fk_jobs_config"),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
        sa.UniqueConstraint("idempotency_key", name="uq_jobs_idempotency_key"),
        sa.UniqueConstraint("uid", name="uq_jobs_uid"),
    )
    op.create_index("ix_jobs_config", "jobs", ["config"])
    op.create_index("ix_jobs_status", "jobs", ["status"])
    op.create_table(
        "inputs",
        sa.Column("job_id", ID, nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_inputs_job_id"),
        sa.ForeignKeyConstraint(["sha256"], ["blobs.sha256"], name="fk_inputs_sha256"),
        sa.PrimaryKeyConstraint("job_id", "sha256", name="pk_inputs"),
    )
    op.create_index("ix_inputs_sha256", "inputs", ["sha256"])
    op.create_table(
        "runs",
        sa.Column("id", ID, nullable=False),
        sa.Column("job_id", ID, nullable=False),
        sa.Column("spec", sa.Text(), nullable=False),
        sa.Column("result", sa.Text()),
        sa.Column("log", sa.Text()),
        sa.Column("attempts", sa.Integer()),
        sa.Column("worker", sa.Text()),
        sa.Column("started_at", sa.Double()),
        sa.Column("reuse_key", sa.Text()),
        sa.Column("reused_from", ID),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_runs_job_id"),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
    )
    op.create_index("ix_runs_job_id_id", "runs", ["job_id", "id"])
    op.create_index("ix_runs_reuse_key", "runs", ["reuse_key"])
    op.create_table(
        "artifacts",
        sa.Column("run_id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_artifacts_run_id"),
        sa.ForeignKeyConstraint(["sha256"], ["blobs.sha256"], name="fk_artifacts_sha256"),
        sa.PrimaryKeyConstraint("run_id", "name", name="pk_artifacts"),
    )
    op.create_index("ix_artifacts_sha256", "artifacts", ["sha256"])
    op.create_table(
        "queue",
        sa.Column("run_id", ID, autoincrement=False, nullable=False),
        sa.Column("job_id", ID, nullable=False),
        sa.Column("rank", sa.BigInteger(), nullable=False),
        sa.Column("route", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("reserved_for", sa.Text()),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("lease_token", sa.Text()),
        sa.Column("lease_expires_at", sa.Double()),
        sa.Column("worker_id", sa.Text()),
        sa.Column("worker", sa.Text()),
        sa.Column("started_at", sa.Double()),
        sa.Column("sent_at", sa.Double()),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_queue_job_id"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_queue_run_id"),
        sa.PrimaryKeyConstraint("run_id", name="pk_queue"),
    )
    op.create_index("ix_queue_job_id", "queue", ["job_id"])
    op.create_index("ix_queue_lease_expires_at", "queue", ["lease_expires_at"])
    op.create_index("ix_queue_rank_run_id", "queue", ["rank", "run_id"])
    op.create_table(
        "results",
        sa.Column("run_id", ID, autoincrement=False, nullable=False),
        sa.Column("job_id", ID, nullable=False),
        sa.Column("setup_id", ID, nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("reused", sa.Boolean(), nullable=False),
        sa.Column("fingerprint", sa.Text()),
        sa.Column("finished_at", sa.Double(), nullable=False),
        sa.Column("cycles", sa.BigInteger()),
        sa.Column("instructions", sa.BigInteger()),
        sa.Column("rng_wait_cycles", sa.BigInteger()),
        sa.Column("random_bytes", sa.BigInteger()),
        sa.Column("stack_bytes", sa.BigInteger()),
        sa.Column("code_bytes", sa.BigInteger()),
        sa.Column("static_ram_bytes", sa.BigInteger()),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_results_job_id"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_results_run_id"),
        sa.ForeignKeyConstraint(["setup_id"], ["setups.id"], name="fk_results_setup_id"),
        sa.PrimaryKeyConstraint("run_id", name="pk_results"),
    )
    op.create_index(
        "ix_results_by_setup",
        "results",
        [
            "setup_id",
            "run_id",
            "status",
            "job_id",
            "cycles",
            "instructions",
            "rng_wait_cycles",
            "random_bytes",
            "stack_bytes",
            "code_bytes",
            "static_ram_bytes",
        ],
    )
    op.create_index("ix_results_cycles_run_id", "results", ["cycles", "run_id"])
    op.create_index(
        "ix_results_job_id_status_reused_fingerprint",
        "results",
        ["job_id", "status", "reused", "fingerprint"],
    )
    op.create_index(
        "ix_results_not_ok",
        "results",
        ["status", "run_id", "setup_id"],
        sqlite_where=sa.text("status != 'ok'"),
        postgresql_where=sa.text("status != 'ok'"),
    )
