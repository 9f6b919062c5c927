"""The store's own queue, for a `Runner`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from maskbench_backend.models import Job, ResultFilter, StoredResult
from maskbench_backend.services import jobs, results, runs, submission
from maskbench_backend.services.context import Service
from maskbench_core.reading.text import validate
from maskbench_core.sweeps.config import Config
from maskbench_core.sweeps.expansion import Sweep


@dataclass(frozen=True)
class StoreQueue:
    service: Service
    #: As in a `Submission`.
    reserved_for: str | None = None
    registration: str | None = None

    def submit_sweep(self, config: Config, sweep: Sweep, *, priority: int, force: bool) -> Job:
        request = submission.Submission(
            config, sweep, priority, force, reserved_for=self.reserved_for, registration=self.registration
        )
        return self.job(submission.submit(self.service, request)[0])

    def job(self, job_id: int) -> Job:
        return jobs.get_job(self.service, job_id)

    def cancel(self, job_id: int) -> Job:
        submission.cancel(self.service, job_id)
        return self.job(job_id)

    def results(self, **query: Any) -> Iterator[StoredResult]:
        return chain.from_iterable(self._batches(**query))

    def artifact(self, run_id: int, name: str) -> bytes:
        return runs.get_artifact(self.service, run_id, name)

    def _batches(self, sort: str = "run_id", **query: Any) -> Iterator[list[StoredResult]]:
        """As in a URL, one value stands for a list of one."""
        wanted = {key: each if isinstance(each, list | bool) else [each] for key, each in query.items()}
        return results.result_batches(self.service, validate(ResultFilter, wanted, None), sort)
