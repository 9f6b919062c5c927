"""Runs a job to its end, on the store's queue or a server's. Needs neither the database layer nor HTTP."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

from maskbench_backend.errors import StoppedError
from maskbench_backend.models import Job, StoredResult
from maskbench_core.errors import BadInputError, CannotRunError
from maskbench_core.records.specs import are_results_of
from maskbench_core.sweeps.config import Config
from maskbench_core.sweeps.expansion import Sweep

_FIRST_PAUSE_SECONDS = 0.02
#: The longest between two polls. A command's own workers are looked after more often.
_PAUSE_SECONDS, _OWN_PAUSE_SECONDS = 0.2, 0.08


class JobQueue(Protocol):
    def submit_sweep(self, config: Config, sweep: Sweep, *, priority: int, force: bool) -> Job: ...
    def job(self, job_id: int) -> Job: ...
    def cancel(self, job_id: int) -> Job: ...
    def results(self, **query: Any) -> Iterator[StoredResult]: ...
    def artifact(self, run_id: int, name: str) -> bytes: ...


class OwnWorkers(Protocol):
    """Workers that serve one runner, and that nobody else looks after."""

    def prepare(self, sweep: Sweep) -> None:
        """Raises unless they can run it."""

    def tend(self, job_id: int) -> None:
        """Keeps them at this job, and raises what has stopped them."""


@dataclass(frozen=True)
class JobReport:
    job_id: int
    #: In the order of the sweep. After an interruption, the unfinished runs are `cancelled`.
    results: list[StoredResult]

    @property
    def interrupted(self) -> bool:
        return any(result.status == "cancelled" for result in self.results)

    def raise_if_the_machine_failed(self) -> None:
        """For a command whose answer would be wrong without one of the runs."""
        for result in self.results:
            if result.is_the_machines_failure:
                raise CannotRunError(result.error)


def notes_on(job: Job) -> list[str]:
    return [*(f"waiting: {runs.reason}" for runs in job.waiting), *job.warnings]


def follow(queue: JobQueue, job_id: int, longest_pause: float = _PAUSE_SECONDS) -> Iterator[Job]:
    """The job at each poll, and last as it ended."""
    pause = _FIRST_PAUSE_SECONDS
    while not (job := queue.job(job_id)).has_ended:
        yield job
        time.sleep(pause)
        pause = min(pause * 1.2, longest_pause)
    yield job


@dataclass(frozen=True)
class Runner:
    queue: JobQueue
    #: Called at each poll.
    on_job: Callable[[Job], None] = lambda job: None
    #: Called once with each warning of a job, and each reason for which it waits.
    on_note: Callable[[str], None] = lambda note: None
    should_stop: Callable[[], bool] = lambda: False
    workers: OwnWorkers | None = None

    def run(self, config: Config, sweep: Sweep, *, priority: int = 0, force: bool = False) -> JobReport:
        """A request to stop, or any failure, keeps the finished results and cancels the rest."""
        if self.workers:
            self.workers.prepare(sweep)
        job = self.queue.submit_sweep(config, sweep, priority=priority, force=force)
        try:
            _require_same(job.counts.total == len(sweep.runs))
            self._wait(job)
        except BaseException:
            # What ended the waiting is the error to report, and may keep the cancelling from working too.
            with suppress(Exception):
                self.queue.cancel(job.id)
            raise
        results = list(self.queue.results(job=job.id))
        _require_same(are_results_of(sweep.runs, results))
        return JobReport(job.id, results)

    def _wait(self, submitted: Job) -> None:
        noted: set[str] = set()
        pause = _OWN_PAUSE_SECONDS if self.workers else _PAUSE_SECONDS
        for job in follow(self.queue, submitted.id, pause):
            if self.workers:
                self.workers.tend(job.id)
            self.on_job(job)
            for note in notes_on(job):
                if note not in noted:
                    noted.add(note)
                    self.on_note(note)
            if self.should_stop() and not job.has_ended:
                self.queue.cancel(job.id)
                return

    def check_interruption(self) -> None:
        if self.should_stop():
            raise StoppedError

    def artifact(self, run_id: int, name: str) -> bytes | None:
        with suppress(BadInputError):
            return self.queue.artifact(run_id, name)
        return None


def _require_same(is_same: bool) -> None:
    if not is_same:
        raise BadInputError(
            "expands this config to other runs; use the same version of maskbench", key="--server"
        )
