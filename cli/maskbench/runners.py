"""Where a command runs its sweeps: in a pool of its own, or on a server."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

import typer

from maskbench.probes import own_probes, probes_for
from maskbench.process import stop_requests
from maskbench.terminal import EXIT_CANNOT_RUN, EXIT_FINDING, progress, say
from maskbench_backend.errors import StoppedError
from maskbench_backend.models import Job
from maskbench_backend.runner import JobReport, Runner
from maskbench_core.chips.boards import ProbeChoice
from maskbench_core.sweeps.config import Config
from maskbench_core.sweeps.expansion import Sweep
from maskbench_host.cores import usable_cores
from maskbench_worker.serving.pool.executor import ENGINE, Executor


@contextmanager
def open_runner(
    server: str | None,
    workers: int | None = None,
    probes: Sequence[ProbeChoice] = (),
    *,
    on_job: Callable[[Job], None],
    is_own: bool = False,
    engine: str = ENGINE,
    served_board: str | None = None,
) -> Iterator[Runner]:
    """The user's own files are built here even if they cannot be confined; others' are not."""
    if server is not None:
        from maskbench.client.http import Client  # httpx is slow to import

        with (
            stop_requests() as should_stop,
            Client(server, should_stop=should_stop, board=served_board) as client,
        ):
            yield Runner(client, on_job, say, should_stop)
        return
    with Executor(engine) as executor:
        # Only now, so that the engine loads on another core while this process loads the store.
        from maskbench.local_workers import LocalWorkers
        from maskbench.wiring import open_service
        from maskbench_backend.services.job_queue import StoreQueue

        settings = {"allow_unsandboxed": True} if is_own and not executor.offer().sandbox else {}
        with (
            open_service(**settings) as service,
            stop_requests() as should_stop,
            LocalWorkers(service, executor, workers or usable_cores(), probes, say) as own,
        ):
            yield Runner(StoreQueue(service, reserved_for=own.id), on_job, say, should_stop, own)


def measuring(
    server: str | None, workers: int | None, probes: list[str] | None = None
) -> AbstractContextManager[Runner]:
    """For the sweeps of commits, each of which it names as it starts."""
    named: set[int] = set()

    def name_once(job: Job) -> None:
        if job.id not in named:
            named.add(job.id)
            say(f"measuring {job.name}")

    return open_runner(server, workers, own_probes(probes, server), on_job=name_once)


def run_sweep(
    config: Config,
    sweep: Sweep,
    *,
    server: str | None,
    workers: int | None = None,
    priority: int = 0,
    force: bool = False,
    reuse: bool = False,
    probes: list[str] | None = None,
    asked_for_board: bool = False,
    is_own: bool = True,
    served_board: str | None = None,
) -> JobReport:
    """Without `server`, every run is executed, unless `reuse`. A server reuses results, unless `force`."""
    choices = probes_for(sweep, probes, server, asked_for_board)
    slots = min(workers or usable_cores(), len(sweep.runs))
    with progress(sweep.name) as show:

        def on_job(job: Job) -> None:
            show(job.counts.finished, job.counts.total)

        with open_runner(
            server, slots, choices, on_job=on_job, is_own=is_own, served_board=served_board
        ) as runner:
            return runner.run(config, sweep, priority=priority, force=not reuse if server is None else force)


def finish(report: JobReport) -> None:
    """Sums the job up, and ends with its exit status."""
    counts = Counter(result.verdict_or_status for result in report.results)
    summary = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    reused = sum(result.reused for result in report.results)
    say(
        f"job {report.job_id}: {summary}" + (f" ({reused} reused; --force runs them again)" if reused else "")
    )
    if report.interrupted:
        raise StoppedError
    lost = dict.fromkeys(result.error for result in report.results if result.is_the_machines_failure)
    for reason in lost:
        say(f"error: {reason}")
    if any(result.is_finding and not result.is_the_machines_failure for result in report.results):
        raise typer.Exit(EXIT_FINDING)
    if lost or any(result.is_undecided for result in report.results):
        raise typer.Exit(EXIT_CANNOT_RUN)
