"""The schema. Times are seconds since 1970 by the database's clock."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    text,
)

#: The newest migration. A test keeps the two in step.
REVISION = "0013"

#: The metrics that have a column of their own. Any other is kept in `other_metrics`.
_INDEXED_METRICS = (
    *("cycles", "instructions", "rng_wait_cycles", "random_bytes"),
    *("stack_bytes", "code_bytes", "static_ram_bytes"),
)
_METRIC_COLUMNS = (*_INDEXED_METRICS, "latency", "random_bits", "flip_flops", "luts", "cells", "logic_depth")

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

# SQLite numbers rows itself only where the key's type is spelt INTEGER.
Id = BigInteger().with_variant(Integer, "sqlite")


def _required(name: str, *kind: Any, **options: Any) -> Column[Any]:
    return Column(name, *kind, nullable=False, **options)


blobs = Table(
    "blobs",
    metadata,
    Column("sha256", Text, primary_key=True),
    _required("size", BigInteger),
    _required("deflated", LargeBinary),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Id, primary_key=True),
    # The same in every database that the job is imported into.
    _required("uid", Text, unique=True),
    _required("name", Text),
    _required("status", Text, index=True),
    _required("priority", Integer),
    _required("total", Integer),
    _required("config", Text, ForeignKey("blobs.sha256"), index=True),
    _required("fingerprint", Text),
    _required("allow_reuse", Boolean),
    Column("submitted_by", Text),
    Column("idempotency_key", Text, unique=True),
    _required("created_at", Double),
    Column("finished_at", Double),
    # Of the project whose commit it measures.
    Column("registration", Text),
    # Its place in the line for a worker, once it has had a turn. Until then that is `created_at`.
    Column("turn_at", Double),
    # The name of the only worker whose board it may flash. A name outlasts a restart, which an id does not.
    Column("board", Text),
)

# The users' files that a job's runs name.
inputs = Table(
    "inputs",
    metadata,
    Column("job_id", Id, ForeignKey("jobs.id"), primary_key=True),
    Column("sha256", Text, ForeignKey("blobs.sha256"), primary_key=True, index=True),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Id, primary_key=True),
    _required("job_id", Id, ForeignKey("jobs.id")),
    _required("spec", Text),
    Column("result", Text),
    Column("log", Text),
    Column("attempts", Integer),
    Column("worker", Text),
    Column("started_at", Double),
    Column("reuse_key", Text, index=True),
    # Not a foreign key, since it may name a later run, which an import has not reached yet.
    Column("reused_from", Id, info={"refers_to": "runs"}),
    Index(None, "job_id", "id"),
)

# Only the runs that have not finished, so that claims stay quick however large the store grows.
queue = Table(
    "queue",
    metadata,
    Column("run_id", Id, ForeignKey("runs.id"), primary_key=True, autoincrement=False),
    _required("job_id", Id, ForeignKey("jobs.id")),
    _required("route", Text),
    _required("fingerprint", Text),
    # The id of the only worker that may claim it.
    Column("reserved_for", Text),
    _required("attempts", Integer),
    Column("lease_token", Text),
    Column("lease_expires_at", Double, index=True),
    # The lease's holder. Without a lease, the worker that has just failed at it and must leave it to another.
    Column("worker_id", Text),
    Column("worker", Text),
    Column("started_at", Double),
    Index(None, "job_id", "route", "run_id"),
)

# One case in one environment. Filters search these few rows, not the many results.
setups = Table(
    "setups",
    metadata,
    # A hash of the rest, so that it is the same in every database.
    Column("id", Id, primary_key=True, autoincrement=False),
    _required("family", Text),
    _required("variant", Text),
    _required("shares", BigInteger),
    # These three hold one `key=value` or flag to a line, with a line break at both ends.
    _required("params", Text),
    _required("bindings", Text),
    _required("flags", Text),
    _required("workload", BigInteger),
    _required("profile", Text),
    _required("rng", Text),
    _required("target", Text),
    Column("toolchain", Text),
    Column("toolchain_version", Text),
    Column("model_version", Text),
    _required("provenance", Text),
    _required("seed", BigInteger),
    Column("claim", Text),
    _required("hardened", Boolean),
    # Made from a commit's sources, so it says nothing of today's code.
    _required("of_a_commit", Boolean, server_default=false()),
    # All of them as JSON.
    _required("axes", Text),
    Index(None, "family", "variant", "shares"),
)

NOT_OK = text("status != 'ok'")
TESTED = text("badge IS NOT NULL")
ASSESSED = text("assessment IS NOT NULL")

# The searchable part of `runs.result`. The key is the run's, so no run can have two results.
results = Table(
    "results",
    metadata,
    Column("run_id", Id, ForeignKey("runs.id"), primary_key=True, autoincrement=False),
    _required("job_id", Id, ForeignKey("jobs.id")),
    _required("setup_id", Id, ForeignKey("setups.id")),
    _required("status", Text),
    _required("reused", Boolean),
    Column("fingerprint", Text),
    _required("finished_at", Double),
    *(Column(name, BigInteger) for name in _METRIC_COLUMNS),
    Column("other_metrics", JSON(none_as_null=True)),
    Column("image_hash", Text),
    # One line of JSON for each analysis that gave a verdict. A line without `analysis` is a leakage test's.
    Column("badge", Text),
    # An `Assessment` as JSON.
    Column("assessment", Text),
    Index("ix_results_assessed", "job_id", "assessment", sqlite_where=ASSESSED, postgresql_where=ASSESSED),
    Index("ix_results_tested", "image_hash", sqlite_where=TESTED, postgresql_where=TESTED),
    Index(None, "job_id", "status", "reused", "fingerprint"),
    # Answers a filter on the axes, in any order, without a visit to the table.
    Index("ix_results_by_setup", "setup_id", "run_id", "status", "job_id", *_INDEXED_METRICS),
    Index(None, "cycles", "run_id"),
    # Partial, or SQLite would search for the many `ok` results through it too.
    Index("ix_results_not_ok", "status", "run_id", "setup_id", sqlite_where=NOT_OK, postgresql_where=NOT_OK),
)

artifacts = Table(
    "artifacts",
    metadata,
    Column("run_id", Id, ForeignKey("runs.id"), primary_key=True),
    Column("name", Text, primary_key=True),
    _required("sha256", Text, ForeignKey("blobs.sha256"), index=True),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    _required("presence", Text),
    # Runs from the server's own installation.
    _required("local", Boolean),
    # Works only on the runs that are reserved for it.
    _required("private", Boolean),
    _required("last_seen", Double),
    # The number of the latest self-test that was asked of its board.
    Column("check_wanted", Integer),
    Column("first_seen", Double),
)

tokens = Table(
    "tokens",
    metadata,
    Column("sha256", Text, primary_key=True),
    _required("name", Text),
    _required("scopes", Text),
    _required("created_at", Double),
    Column("revoked_at", Double),
)

# The keys of the tracking tables are hashes of what they describe, so they are the same in every database.
projects = Table(
    "projects",
    metadata,
    Column("id", Text, primary_key=True),
    _required("name", Text),
    _required("url", Text),
    Column("branch", Text),
    _required("config", Text),
    _required("submodule_sources", Text),
    _required("watched", Boolean),
    _required("poll_seconds", Integer),
    _required("depth", Integer),
    Column("due_at", Double),
    Column("leased_until", Double),
    Column("activity", Text),
    Column("error", Text),
    Column("synced_at", Double),
    # The commit from which on the next sync measures the history again.
    Column("again_from", Text),
    # New each time that the project is added. Where it is null, the id serves.
    Column("registration", Text),
)

# Needed in the clear, so they are never exported.
project_secrets = Table(
    "project_secrets",
    metadata,
    Column("project_id", Text, ForeignKey("projects.id"), primary_key=True),
    Column("credentials", Text),
    Column("webhook_secret", Text),
)

commits = Table(
    "commits",
    metadata,
    Column("project_id", Text, ForeignKey("projects.id"), primary_key=True),
    Column("sha", Text, primary_key=True),
    _required("parents", Text),
    _required("subject", Text),
    _required("author", Text),
    _required("committed_at", BigInteger),
    # Along the branch's first parents. Null once a rewrite has dropped the commit.
    Column("position", BigInteger),
    Column("verdict", Text),
    Column("reason", Text),
    # What the verdict was reached with: the budgets, and the jobs of the commit, its parent and the release.
    Column("budgets", Text),
    *(Column(f"{whose}job_uid", Text, ForeignKey("jobs.uid")) for whose in ("", "parent_", "pinned_")),
    # Ids of `documents`: each case's baseline and its own reading, in one order, and what came of them.
    *(Column(name, Text) for name in ("baselines", "readings", "comparison")),
    # The budgets that it loosens, one to a line.
    Column("loosened", Text),
    Index(None, "project_id", "position"),
)

# The repository's branches and tags at the last look, by their whole names, such as `refs/tags/v1`.
refs = Table(
    "refs",
    metadata,
    Column("project_id", Text, ForeignKey("projects.id"), primary_key=True),
    Column("name", Text, primary_key=True),
    _required("sha", Text),
)

# JSON, by its hash, since most commits have the same as the one before.
documents = Table(
    "documents",
    metadata,
    Column("project_id", Text, ForeignKey("projects.id"), primary_key=True),
    Column("id", Text, primary_key=True),
    _required("body", Text),
)

# One case in one environment. With each metric it is a series.
series = Table(
    "series",
    metadata,
    Column("id", Text, primary_key=True),
    _required("project_id", Text, ForeignKey("projects.id"), index=True),
    # Shared by the series that follow one another when a toolchain or the model changes.
    _required("slot", Text),
    _required("case_json", Text),
    _required("environment_json", Text),
)

points = Table(
    "points",
    metadata,
    Column("series_id", Text, ForeignKey("series.id"), primary_key=True),
    Column("sha", Text, primary_key=True),
    _required("status", Text),
    Column("fingerprint", Text),
    *(Column(name, BigInteger) for name in _METRIC_COLUMNS if name != "rng_wait_cycles"),
    Column("other_metrics", JSON(none_as_null=True)),
    # The report's `leaking`, one to a line. Null without a leakage verdict.
    Column("leaking", Text),
)

findings = Table(
    "findings",
    metadata,
    Column("id", Text, primary_key=True),
    _required("project_id", Text, ForeignKey("projects.id"), index=True),
    _required("sha", Text),
    _required("series_id", Text, ForeignKey("series.id"), index=True),
    Column("metric", Text),
    _required("raised", Text),
    Column("fixed_by", Text),
    Column("accepted_reason", Text),
    Column("accepted_by", Text),
    Column("accepted_at", Double),
    # Every acceptance and reopening as JSON. Null while the three above say all.
    Column("decisions", Text),
    # Its commit was measured again and did not raise it. It is kept for its decisions.
    _required("withdrawn", Boolean, server_default=false()),
)
