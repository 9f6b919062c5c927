"""Runs a sweep to its end, here or on a server."""

import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from maskbench.local_workers import LocalWorkers
from maskbench.terminal import say
from maskbench.wiring import open_service, stop_requests
from maskbench_core.chips.boards import ProbeChoice
from maskbench_core.errors import CannotRunError
from maskbench_core.sweeps.config import Config
from maskbench_core.sweeps.expansion import expand
from maskbench_host.cores import usable_cores
from maskbench_worker.serving.pool.executor import ENGINE, Executor

if TYPE_CHECKING:
    from maskbench_backend.models import Job, StoredResult
    from maskbench_backend.services.context import Service

Progress = Callable[[int, int], None]
_POLL_SECONDS = 0.08
_EXPIRY_SECONDS = 5


@dataclass(frozen=True)
class JobReport:
    job_id: int
    #: In the order of the sweep. After an interruption, the unfinished runs are `cancelled`.
    results: list["StoredResult"]
    interrupted: bool

    def raise_if_the_machine_failed(self) -> None:
        """For a command whose answer would be wrong without one of the runs."""
        for result in self.results:
            if result.is_the_machines_failure:
                raise CannotRunError(result.error)


def run_job(
    config: Config,
    *,
    server: str | None = None,
    force: bool = False,
    reuse: bool = False,
    workers: int | None = None,
    on_progress: Progress = lambda done, total: None,
    on_note: Callable[[str], None] = say,
    priority: int = 0,
    engine: str = ENGINE,
    probes: Sequence[ProbeChoice] = (),
    is_own: bool = True,
) -> JobReport:
    """Ctrl-C keeps the finished results and cancels the rest.

    Without `server`, every run is executed, unless `reuse`. A server reuses identical earlier results,
    unless `force`. The user's own files are built here even if they cannot be confined; others' are not.
    """
    noted: set[str] = set()

    def show(job: "Job") -> None:
        on_progress(job.counts.finished, job.counts.total)
        for message in (*(f"waiting: {runs.reason}" for runs in job.waiting), *job.warnings):
            if message not in noted:
                noted.add(message)
                on_note(message)

    if server is None:
        return _run_here(config, workers or usable_cores(), engine, show, reuse, probes, on_note, is_own)
    return _run_on_server(config, server, force, priority, show)


def _run_here(
    config: Config,
    slots: int,
    engine: str,
    show: Callable[["Job"], None],
    reuse: bool,
    probes: Sequence[ProbeChoice],
    on_note: Callable[[str], None],
    is_own: bool,
) -> JobReport:
    # First, so that the engine loads on another core while this process loads the store.
    with Executor(engine) as executor:
        sweep = expand(config)
        from maskbench_backend.models import ResultFilter
        from maskbench_backend.services import results, submission

        settings = {"allow_unsandboxed": True} if is_own and not executor.offer().sandbox else {}
        with open_service(**settings) as service, stop_requests() as should_stop:
            with LocalWorkers(service, executor, min(slots, len(sweep.runs)), probes, on_note) as workers:
                workers.prepare(sweep)
                request = submission.Submission(config, sweep, force=not reuse, reserved_for=workers.id)
                job_id, _ = submission.submit(service, request)
                try:
                    workers.take(job_id)
                    _follow(service, job_id, workers, show, should_stop)
                finally:
                    submission.cancel(service, job_id)
            if error := workers.error:
                raise error
            batches = results.result_batches(service, ResultFilter(job=[job_id]))
            stored = [result for batch in batches for result in batch]
    return JobReport(job_id, stored, any(result.status == "cancelled" for result in stored))


def _follow(
    service: "Service",
    job_id: int,
    workers: LocalWorkers,
    show: Callable[["Job"], None],
    should_stop: Callable[[], bool],
) -> None:
    from maskbench_backend.services.jobs import get_job
    from maskbench_backend.services.leases import RunQueue

    expired_at = time.monotonic()
    while not (should_stop() or workers.error):
        workers.give_up_on_lost_boards()
        show(job := get_job(service, job_id))
        if job.has_ended:
            return
        if time.monotonic() - expired_at > _EXPIRY_SECONDS:
            # While this process was suspended, a server may have taken some runs and died with them.
            RunQueue(service).expire()
            expired_at = time.monotonic()
        time.sleep(_POLL_SECONDS)


def _run_on_server(
    config: Config, server: str, force: bool, priority: int, show: Callable[["Job"], None]
) -> JobReport:
    from maskbench.client import Client

    with Client(server) as client:
        with stop_requests() as should_stop:
            job = client.submit(config, force=force, priority=priority, idempotency_key=uuid.uuid4().hex)
            job = client.wait(job.id, on_change=show, should_stop=should_stop)
        if not job.has_ended:
            job = client.cancel(job.id)
        return JobReport(job.id, list(client.results(job=job.id)), job.status == "cancelled")
