"""A typed client of the REST API.

with Client("http://localhost:8000") as client:
    job = client.wait(client.submit({"bench": {"family": "a2b"}}).id)
    cycles = [result.cycles for result in client.results(job=job.id)]
"""

import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, BinaryIO, Literal, Self, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, TypeAdapter

from maskbench_backend.models import (
    MAX_PAGE_SIZE,
    Board,
    Health,
    Job,
    JobPage,
    JobStatus,
    Preview,
    ResultFilter,
    ResultPage,
    Run,
    RunPage,
    StoredResult,
    Worker,
)
from maskbench_backend.reports.model import ReportQuery
from maskbench_backend.runner import follow
from maskbench_backend.tracking.models import (
    Acceptance,
    CommitPage,
    Finding,
    FindingPage,
    FindingState,
    NewProject,
    Project,
    ProjectChange,
    Reopening,
)
from maskbench_core.analyses.leakage.report import TTrace
from maskbench_core.analyses.profiling import Listing, RunProfile
from maskbench_core.errors import CannotRunError
from maskbench_core.sweeps.calibration import Calibration
from maskbench_core.sweeps.config import Config, parse_config
from maskbench_core.sweeps.expansion import Sweep
from maskbench_worker.serving.remote.connection import ApiConnection, ServerAwayError

_POLL_SECONDS = 0.2
Answer = TypeVar("Answer", bound=BaseModel)


def _config(config: Config | Mapping[str, Any]) -> Config:
    return config if isinstance(config, Config) else parse_config(dict(config))


def _path(*parts: str) -> str:
    # A client would take a part that is only dots for a step in the path.
    return "/".join(quote(part, safe="").replace(".", "%2E") for part in parts)


class Client:
    """Without `token`, it takes the one in MASKBENCH_TOKEN.

    Raises `BadInputError` for a wrong request, and `CannotRunError` where the server is away or refuses
    the token. Once the server has answered, reads and keyed submissions wait `patience` seconds for it,
    or until `should_stop` says so. With `board`, a probe or its worker, its jobs flash no other board.
    """

    def __init__(
        self,
        server: str,
        token: str | None = None,
        *,
        patience: float = 120,
        should_stop: Callable[[], bool] = lambda: False,
        board: str | None = None,
    ) -> None:
        self._connection = ApiConnection(server, token)
        self._patience, self._should_stop = patience, should_stop
        self._board = board
        self._has_answered = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def health(self) -> Health:
        return Health.model_validate_json(self._get("health"))

    def preview(self, config: Config | Mapping[str, Any], *, limit: int = 1000) -> Preview:
        return self._send(Preview, "POST", "jobs/preview", _config(config), limit=limit)

    def submit(
        self,
        config: Config | Mapping[str, Any],
        *,
        priority: int = 0,
        force: bool = False,
        idempotency_key: str | None = None,
    ) -> Job:
        params: dict[str, Any] = {"priority": priority, "force": force}
        if self._board is not None:
            params["board"] = self._board
        if idempotency_key is None:
            return self._send(Job, "POST", "jobs", _config(config), **params)
        request, key = ("POST", "jobs", _config(config)), {"Idempotency-Key": idempotency_key}
        self.health()
        return Job.model_validate_json(self._insist(*request, params=params, headers=key))

    def submit_sweep(self, config: Config, sweep: Sweep, *, priority: int, force: bool) -> Job:
        """The server expands the config itself. The key makes it safe to ask again for a lost answer."""
        return self.submit(config, priority=priority, force=force, idempotency_key=uuid.uuid4().hex)

    def job(self, job_id: int) -> Job:
        return Job.model_validate_json(self._get(f"jobs/{job_id}"))

    def jobs(self, *status: JobStatus) -> Iterator[Job]:
        """Newest first."""
        return self._pages(JobPage, "jobs", status=status)

    def wait(self, job_id: int) -> Job:
        """The job once it has ended."""
        return next(job for job in follow(self, job_id) if job.has_ended)

    def cancel(self, job_id: int) -> Job:
        return self._send(Job, "POST", f"jobs/{job_id}/cancel")

    def retry(self, job_id: int) -> Job:
        """Queues the failed and cancelled runs again."""
        return self._send(Job, "POST", f"jobs/{job_id}/retry")

    def runs(self, job_id: int) -> Iterator[Run]:
        return self._pages(RunPage, f"jobs/{job_id}/runs", limit=MAX_PAGE_SIZE)

    def run(self, run_id: int) -> Run:
        return Run.model_validate_json(self._get(f"runs/{run_id}"))

    def log(self, run_id: int) -> str:
        return self._get(f"runs/{run_id}/log").decode()

    def profile(self, run_id: int) -> RunProfile:
        return RunProfile.model_validate_json(self._get(f"runs/{run_id}/profile"))

    def t_trace(self, run_id: int) -> TTrace:
        return TTrace.model_validate_json(self._get(f"runs/{run_id}/t-trace"))

    def listing(self, run_id: int) -> Listing:
        return Listing.model_validate_json(self._get(f"runs/{run_id}/listing"))

    def artifact(self, run_id: int, name: str) -> bytes:
        return self._get(f"runs/{run_id}/artifacts/{quote(name, safe='')}")

    def results(self, **query: Any) -> Iterator[StoredResult]:
        """Takes the filters and `sort` of GET /results, such as `family="a2b", shares=[2, 3]`."""
        return self._pages(ResultPage, "results", **{"limit": MAX_PAGE_SIZE, **query})

    def export(self, file: BinaryIO, format: Literal["csv", "json"] = "csv", **query: Any) -> None:
        with self._connection.stream("GET", "results/export", params={"format": format, **query}) as response:
            file.writelines(response.iter_bytes())

    def report(self, query: ReportQuery) -> bytes:
        """A figure or a table of stored results."""
        return self._get("results/report", **query.model_dump(exclude_defaults=True))

    def bundle(self, wanted: ResultFilter) -> bytes:
        return self._get("results/bundle", **wanted.model_dump(exclude_defaults=True))

    def workers(self) -> list[Worker]:
        return TypeAdapter(list[Worker]).validate_json(self._get("workers"))

    def boards(self) -> list[Board]:
        return TypeAdapter(list[Board]).validate_json(self._get("boards"))

    def check_board(self, board_id: str) -> Board:
        """Overwrites its flash with the self-test, and waits. The answer is in `last_check`."""
        board = self._send(Board, "POST", _path("boards", board_id, "check"))
        before, probe = board.last_check, board.probe
        while board.last_check == before:
            time.sleep(_POLL_SECONDS)
            latest = next((each for each in self.boards() if each.id == board_id and each.alive), None)
            if latest is None or (latest.last_check == before and not latest.checking):
                raise CannotRunError(f"the worker of {probe} went offline before its self-test ended")
            board = latest
        return board

    def calibration(self, job_id: int) -> Calibration:
        return Calibration.model_validate_json(self._get(f"calibrations/{job_id}"))

    def projects(self) -> list[Project]:
        return TypeAdapter(list[Project]).validate_json(self._get("projects"))

    def register(self, request: NewProject) -> Project:
        return self._send(Project, "POST", "projects", request)

    def change(self, project: str, change: ProjectChange) -> Project:
        return self._send(Project, "PATCH", _path("projects", project), change)

    def remove(self, project: str) -> None:
        self._connection.request("DELETE", _path("projects", project))

    def request_sync(self, project: str, again: str | None) -> Project:
        return self._send(Project, "POST", _path("projects", project, "sync"), again=again or [])

    def commits(self, project: str, limit: int) -> CommitPage:
        return CommitPage.model_validate_json(self._get(_path("projects", project, "commits"), limit=limit))

    def findings(self, project: str | None, state: Sequence[FindingState]) -> Iterator[Finding]:
        return self._pages(FindingPage, "findings", project=project or [], state=state, limit=MAX_PAGE_SIZE)

    def finding(self, finding: str) -> Finding:
        return Finding.model_validate_json(self._get(_path("findings", finding)))

    def accept(self, finding: str, reason: str) -> Finding:
        return self._send(Finding, "POST", _path("findings", finding, "accept"), Acceptance(reason=reason))

    def reopen(self, finding: str, reason: str | None) -> Finding:
        return self._send(Finding, "POST", _path("findings", finding, "reopen"), Reopening(reason=reason))

    def _send(
        self, kind: type[Answer], method: str, path: str, body: BaseModel | None = None, **params: Any
    ) -> Answer:
        """Only once, since it changes something. A parameter that is an empty list is left out."""
        return kind.model_validate_json(self._connection.request(method, path, body, params=params))

    def _pages(
        self, kind: type[JobPage | RunPage | ResultPage | FindingPage], path: str, **params: Any
    ) -> Iterator[Any]:
        while True:
            page = kind.model_validate_json(self._get(path, **params))
            yield from page.items
            if page.next is None:
                return
            params["cursor"] = page.next

    def _get(self, path: str, **params: Any) -> bytes:
        return self._insist("GET", path, params=params)

    def _insist(self, *request: Any, **options: Any) -> bytes:
        deadline = time.monotonic() + self._patience
        while True:
            try:
                answer = self._connection.request(*request, **options)
            except ServerAwayError:
                if not self._has_answered or self._should_stop() or time.monotonic() > deadline:
                    raise
                time.sleep(_POLL_SECONDS)
            else:
                self._has_answered = True
                return answer
