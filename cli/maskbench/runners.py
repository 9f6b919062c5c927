"""Where `compare` and `track` run their sweeps: in a pool of their own, or on a server."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import typer

from maskbench.local_workers import LocalWorkers, own_probes
from maskbench.terminal import EXIT_INTERRUPTED, say
from maskbench.wiring import open_service, stop_requests
from maskbench_core.errors import BadInputError
from maskbench_core.records.results import Result
from maskbench_core.sweeps.config import Config
from maskbench_core.sweeps.expansion import Sweep
from maskbench_host.cores import usable_cores
from maskbench_worker.serving.pool.executor import Executor

if TYPE_CHECKING:
    from maskbench.client import Client
    from maskbench_backend.models import Job
    from maskbench_backend.services.context import Service
    from maskbench_backend.tracking.measurer import Runner


@dataclass(frozen=True)
class Session:
    runner: "Runner"
    #: None where a server runs the sweeps.
    service: "Service | None"
    should_stop: Callable[[], bool]

    def check_interruption(self) -> None:
        _stop_if(self.should_stop)


def _stop_if(should_stop: Callable[[], bool]) -> None:
    if should_stop():
        say("interrupted: the finished results are stored")
        raise typer.Exit(EXIT_INTERRUPTED)


@contextmanager
def measuring(
    server: str | None, workers: int | None = None, probes: list[str] | None = None
) -> Iterator[Session]:
    choices = own_probes(probes, server)
    if server is not None:
        from maskbench.client import Client

        with Client(server) as client, stop_requests() as should_stop:
            yield Session(_ServerRunner(client, should_stop), None, should_stop)
        return
    # First, so that the engine loads on another core while this process loads the store.
    with Executor() as executor:
        from maskbench_backend.tracking.runner import QueueRunner

        with (
            open_service() as service,
            stop_requests() as should_stop,
            LocalWorkers(service, executor, workers or usable_cores(), choices, say) as local,
        ):

            def on_job(job: "Job") -> None:
                if error := local.error:
                    raise error
                _stop_if(should_stop)
                local.give_up_on_lost_boards()
                if local.job_id != job.id:
                    local.take(job.id)
                    say(f"measuring {job.name}")

            yield Session(QueueRunner(service, on_job, local.id, local.prepare), service, should_stop)


@dataclass
class _ServerRunner:
    client: "Client"
    should_stop: Callable[[], bool]

    def run(self, config: Config, sweep: Sweep) -> tuple[int, Sequence[tuple[Result, int]]]:
        say(f"measuring {sweep.name}")
        reasons: set[str] = set()

        def note(job: "Job") -> None:
            for reason in {*(f"waiting: {runs.reason}" for runs in job.waiting), *job.warnings} - reasons:
                reasons.add(reason)
                say(reason)

        job = self.client.submit(config, idempotency_key=uuid.uuid4().hex)
        if not self.client.wait(job.id, on_change=note, should_stop=self.should_stop).has_ended:
            self.client.cancel(job.id)
        _stop_if(self.should_stop)
        results = list(self.client.results(job=job.id))
        cases = [
            [(run.family, run.variant, run.shares, run.params) for run in runs]
            for runs in (results, sweep.runs)
        ]
        if cases[0] != cases[1]:
            raise BadInputError(
                "expands this config to other runs; use the same version of maskbench", key="--server"
            )
        return job.id, [(result, result.run_id) for result in results]

    def artifact(self, run_id: int, name: str) -> bytes | None:
        try:
            return self.client.artifact(run_id, name)
        except BadInputError:
            return None
