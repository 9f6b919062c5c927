"""The state of the service for Prometheus. All but the broker's is the database's, and so every server's."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, get_args

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from sqlalchemy import func, select

from maskbench_backend.models import JobStatus
from maskbench_backend.services.context import Service
from maskbench_backend.services.workers import count_stalled, live_workers, why_waiting
from maskbench_backend.store.database import Now
from maskbench_backend.store.tables import jobs, queue, results
from maskbench_core.records.results import Status


def _by_status(name: str, meaning: str, statuses: Iterable[str], counts: Iterable[Any]) -> Metric:
    gauge = GaugeMetricFamily(name, meaning, labels=["status"])
    for status, count in (dict.fromkeys(statuses, 0) | dict(counts)).items():
        gauge.add_metric([status], count)
    return gauge


@dataclass
class _Collector:
    service: Service

    def collect(self) -> Iterator[Metric]:
        is_queued = queue.c.lease_token.is_(None)
        with self.service.database.read() as connection:
            job_counts = connection.execute(select(jobs.c.status, func.count()).group_by(jobs.c.status)).all()
            result_counts = connection.execute(
                select(results.c.status, func.count()).group_by(results.c.status)
            ).all()
            needs = queue.c["route", "fingerprint", "reserved_for"]
            queued = connection.execute(
                select(*needs, func.count().label("runs")).where(is_queued).group_by(*needs)
            ).all()
            running = connection.scalar(select(func.count()).select_from(queue).where(~is_queued))
            age = connection.scalar(
                select(Now() - func.min(jobs.c.created_at)).where(jobs.c.status.in_(["queued", "running"]))
            )
            live = live_workers(connection)
        stranded = [
            row for row in queued if not row.reserved_for and why_waiting(live, row.route, row.fingerprint)
        ]
        yield _by_status("maskbench_jobs", "Jobs", get_args(JobStatus), job_counts)
        yield _by_status("maskbench_results", "Stored results", get_args(Status), result_counts)
        for name, meaning, value in (
            ("runs_queued", "Runs that wait for a worker", sum(row.runs for row in queued)),
            (
                "runs_unservable",
                "Queued runs that no live worker can serve",
                sum(row.runs for row in stranded),
            ),
            ("runs_running", "Runs under a lease", running),
            ("oldest_open_job_seconds", "Age of the oldest job that has not ended", age),
            ("workers", "Live workers", len(live)),
            ("workers_stalled", "Live workers that cannot get work", count_stalled(self.service, live)),
            (
                "broker_failing",
                "1 while this server cannot send to its broker",
                int(bool(self.service.broker.trouble)),
            ),
            (
                "worker_slots",
                "Runs that the live workers can hold at once",
                sum(worker.slots for worker, _ in live),
            ),
        ):
            yield GaugeMetricFamily(f"maskbench_{name}", meaning, value=value or 0)


def exposition(service: Service) -> bytes:
    return generate_latest(_Collector(service))
