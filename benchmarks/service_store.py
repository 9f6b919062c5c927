"""Pages, plots and exports from a store of a million results, over HTTP, on SQLite and PostgreSQL."""

import random
import statistics
import tempfile
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import httpx
import psutil
from sqlalchemy import ColumnElement, Table, literal, select

from backend.tests.servers import Postgres
from benchmarks.report import figure
from cli.tests.service.processes import Lab
from maskbench.wiring import open_service
from maskbench_backend.services.recording import Ending, record
from maskbench_backend.store import blobs
from maskbench_backend.store.database import Database, Now
from maskbench_backend.store.tables import jobs, results, runs
from maskbench_core.records.results import Result
from maskbench_core.records.specs import RunSpec

JOBS = 100
AXES: dict[str, list[Any]] = {
    "family": [f"family-{number}" for number in range(10)],
    "variant": [f"variant-{number}" for number in range(10)],
    "shares": [2, 3, 4, 8, 16],
    "params": [{"bits": bits, "batch": 256} for bits in (4, 8, 13, 16, 32)],
    "profile": ["stm32f407", "stm32l4r5"],
    "rng": ["trng", "free"],
}
REQUESTS = 40
_random = random.Random(1)


def _some(*axes: str) -> dict[str, Any]:
    return {axis: _random.choice(AXES[axis]) for axis in axes}


QUERIES: dict[str, tuple[str, Callable[[], dict[str, Any]]]] = {
    "page by family, variant and shares": ("results", lambda: _some("family", "variant", "shares")),
    "page by job": ("results", lambda: {"job": _random.randint(1, JOBS)}),
    "page by rng and parameter, newest first": (
        "results",
        lambda: _some("rng") | {"param": "bits=8", "sort": "-run_id"},
    ),
    "page by family, by cycles": ("results", lambda: _some("family") | {"status": "ok", "sort": "cycles"}),
    "page by family, by stack": ("results", lambda: _some("family") | {"sort": "-stack_bytes"}),
    "page that nothing matches": ("results", lambda: _some("rng") | {"param": "bits=7"}),
    "plot of a family, 1,000 points": ("results/plot", lambda: _some("family")),
}


def _ending(run_id: int, axes: dict[str, Any]) -> Ending:
    """With made-up metrics, which rise with the family as real ones do."""
    spec = RunSpec(order=axes["shares"] - 1, toolchain="gcc", flags=["-O2"], **axes)
    if run_id % 97 == 0:
        return Ending(run_id, spec, Result.of(spec, "does_not_fit", error="too large"))
    size = _random.randrange(1000, 2000) * spec.shares**2 * (1 + AXES["family"].index(spec.family)) ** 3
    metrics = {
        "cycles": size,
        "instructions": size // 2,
        "random_bytes": size // 20,
        "stack_bytes": size // 99,
    }
    return Ending(
        run_id, spec, Result.of(spec, "ok", toolchain_version="12.2.1", model_version="1", **metrics)
    )


def fill(database: Database) -> int:
    """Stores one sweep as the service does, and has the database copy it. Returns the number of results."""
    cases = [dict(zip(AXES, values, strict=True)) for values in product(*AXES.values())]
    endings = [_ending(run_id, axes) for run_id, axes in enumerate(cases, 1)]
    config = blobs.pack(b"{}")
    job = {"name": "", "status": "done", "priority": 0, "total": len(cases), "config": config.sha256}
    with database.write() as connection:
        if not database.is_sqlite:
            connection.exec_driver_sql("SET LOCAL session_replication_role = replica")
        blobs.put(connection, [config])
        connection.execute(
            jobs.insert().values(fingerprint="", allow_reuse=False, created_at=Now(), **job),
            [{"uid": str(number)} for number in range(JOBS)],
        )
        connection.execute(runs.insert(), [{"job_id": 1, "spec": "{}"}] * len(cases))
        record(connection, 1, endings)

        def copy(table: Table, key: str, job_id: int) -> None:
            changed: dict[str, ColumnElement[Any]] = {
                key: table.c[key] + (job_id - 1) * len(cases),
                "job_id": literal(job_id),
            }
            first = select(*(changed.get(column.name, column) for column in table.c)).where(
                table.c[key] <= len(cases)
            )
            connection.execute(table.insert().from_select(list(table.c), first))

        indexes = [*runs.indexes, *results.indexes]
        for index in indexes:
            index.drop(connection)
        for job_id in range(2, JOBS + 1):
            copy(runs, "id", job_id)
            copy(results, "run_id", job_id)
        for index in indexes:
            index.create(connection)
    if not database.is_sqlite:
        # As autovacuum would have by now.
        with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM ANALYZE results, setups")
            connection.exec_driver_sql("ANALYZE runs")
    return JOBS * len(cases)


def _p95_milliseconds(api: httpx.Client, path: str, query: Callable[[], dict[str, Any]]) -> float:
    times = [
        api.get(path, params=query()).raise_for_status().elapsed.total_seconds() for _ in range(REQUESTS)
    ]
    return 1000 * statistics.quantiles(times, n=20, method="inclusive")[-1]


def _export(api: httpx.Client, server: psutil.Process, query: dict[str, Any]) -> tuple[int, float]:
    """The number of rows, and the server's peak megabytes."""
    lines, peak = 0, 0
    with api.stream("GET", "results/export", params=query) as response:
        for chunk in response.raise_for_status().iter_bytes():
            lines += chunk.count(b"\n")
            peak = max(peak, server.memory_info().rss)
    return lines - 1, peak / 1e6


def measure(label: str, url: str, folder: Path) -> None:
    started = time.perf_counter()
    with open_service(database_url=url) as service:
        count = fill(service.database)
    print(f"{label}: {count:,} results stored in {time.perf_counter() - started:.0f} s", flush=True)
    with Lab(folder, MASKBENCH_DATABASE_URL=url, MASKBENCH_BROKER_URL="", MASKBENCH_REQUIRE_TOKEN="") as lab:
        server = lab.start("serve", "--port", 0, "--workers", 0)
        with httpx.Client(base_url=f"{server.url}/api/v1", timeout=600, trust_env=False) as api:
            baseline = _p95_milliseconds(api, "health", dict)
            for name, (path, query) in QUERIES.items():
                p95 = _p95_milliseconds(api, path, query)
                figure(f"{label}, p95: {name}", p95, "ms", at_most=200, beside=f"health {baseline:.1f} ms")
            process = psutil.Process(server.popen.pid)
            few, few_peak = _export(api, process, {"job": 1})
            many, many_peak = _export(api, process, {"job": list(range(1, 21))})
    beside = f"{many_peak:.0f} MB against {few_peak:.0f} MB"
    figure(
        f"{label}, memory to export {many:,} over {few:,} rows",
        many_peak / few_peak,
        "x",
        at_most=1.1,
        beside=beside,
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        measure("SQLite", f"sqlite:///{folder}/store.db", Path(folder))
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres("fsync=off", "wal_level=minimal", "max_wal_senders=0") as postgres,
    ):
        measure("PostgreSQL", postgres.url, Path(folder))


if __name__ == "__main__":
    main()
