"""Runs a commit's sweep on the store's queue, and waits for it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from maskbench_backend.models import Job, ResultFilter
from maskbench_backend.services import jobs, results, submission
from maskbench_backend.services.context import Service
from maskbench_backend.tracking.stored_runs import read_artifact
from maskbench_core.records.results import Result
from maskbench_core.sweeps.config import Config
from maskbench_core.sweeps.expansion import Sweep

_FIRST_PAUSE_SECONDS = 0.02
_LONGEST_PAUSE_SECONDS = 0.25


@dataclass
class QueueRunner:
    service: Service
    #: Called with the job until it has ended. It raises to stop the waiting, which cancels the job.
    on_job: Callable[[Job], None]
    reserved_for: str | None = None
    #: Called before a sweep is queued. It raises to refuse it.
    on_sweep: Callable[[Sweep], None] = lambda sweep: None
    #: Of the project whose removal cancels the jobs.
    registration: str | None = None

    def run(self, config: Config, sweep: Sweep) -> tuple[int, Sequence[tuple[Result, int]]]:
        self.on_sweep(sweep)
        request = submission.Submission(
            config, sweep, reserved_for=self.reserved_for, registration=self.registration
        )
        job_id, _ = submission.submit(self.service, request)
        pause = _FIRST_PAUSE_SECONDS
        try:
            while not (job := jobs.get_job(self.service, job_id)).has_ended:
                self.on_job(job)
                time.sleep(pause)
                pause = min(pause * 1.2, _LONGEST_PAUSE_SECONDS)
        except BaseException:
            submission.cancel(self.service, job_id)
            raise
        batches = results.result_batches(self.service, ResultFilter(job=[job_id]))
        return job_id, [(result, result.run_id) for batch in batches for result in batch]

    def artifact(self, run_id: int, name: str) -> bytes | None:
        return read_artifact(self.service, run_id, name)
