"""The client's calls, answered from the store itself where no server is named."""

from collections.abc import Iterator
from typing import Any, BinaryIO, Literal

from maskbench_backend.models import Job, JobStatus, ResultFilter, Run, Worker
from maskbench_backend.reports.model import ReportQuery
from maskbench_backend.services import (
    boards,
    bundles,
    export,
    jobs,
    listings,
    reports,
    results,
    runs,
    submission,
    workers,
)
from maskbench_backend.services.context import Service
from maskbench_core.analyses.profiling import Listing
from maskbench_core.sweeps.bundles import write_bundle
from maskbench_core.sweeps.calibration import Calibration
from maskbench_core.sweeps.config import Config
from maskbench_core.sweeps.expansion import expand


class LocalClient:
    def __init__(self, service: Service) -> None:
        self._service = service

    def submit(
        self, config: Config, *, priority: int = 0, force: bool = False, idempotency_key: str | None = None
    ) -> Job:
        request = submission.Submission(
            config, expand(config), priority, force, idempotency_key=idempotency_key
        )
        return self.job(submission.submit(self._service, request)[0])

    def job(self, job_id: int) -> Job:
        return jobs.get_job(self._service, job_id)

    def jobs(self, *status: JobStatus) -> Iterator[Job]:
        yield from (page := jobs.list_jobs(self._service, status)).items
        while page.next:
            yield from (page := jobs.list_jobs(self._service, status, page.next)).items

    def cancel(self, job_id: int) -> Job:
        submission.cancel(self._service, job_id)
        return self.job(job_id)

    def retry(self, job_id: int) -> Job:
        submission.retry(self._service, job_id)
        return self.job(job_id)

    def runs(self, job_id: int) -> Iterator[Run]:
        yield from (page := runs.list_runs(self._service, job_id)).items
        while page.next:
            yield from (page := runs.list_runs(self._service, job_id, cursor=page.next)).items

    def log(self, run_id: int) -> str:
        return runs.get_log(self._service, run_id)

    def artifact(self, run_id: int, name: str) -> bytes:
        return runs.get_artifact(self._service, run_id, name)

    def listing(self, run_id: int) -> Listing:
        return listings.get_listing(self._service, run_id)

    def export(self, file: BinaryIO, format: Literal["csv", "json"] = "csv", **query: Any) -> None:
        write = export.as_csv if format == "csv" else export.as_json
        file.writelines(write(results.result_batches(self._service, ResultFilter(**query))))

    def report(self, query: ReportQuery) -> bytes:
        return reports.render(self._service, query)

    def bundle(self, wanted: ResultFilter) -> bytes:
        return write_bundle(bundles.make_bundle(self._service, wanted))

    def calibration(self, job_id: int) -> Calibration:
        return boards.get_calibration(self._service, job_id)

    def workers(self) -> list[Worker]:
        return workers.list_workers(self._service)
