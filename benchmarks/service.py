"""What the queue adds to a run, and what a second worker gains."""

import os
import tempfile
import time
from pathlib import Path
from typing import Any

from backend.tests.servers import Postgres, Redis
from benchmarks.report import figure
from cli.tests.service.processes import Lab
from cli.tests.service.workloads import counting
from maskbench.client import Client
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_worker.execute import execute

SHORT = counting(200)
LONG = counting(30, steps=5_000_000)


def _seconds_without_queue(config: dict[str, Any]) -> float:
    """Of one run, with its build cached."""
    sweep = expand(parse_config(config))
    execute(sweep.runs[0], sweep.blobs)
    started = time.perf_counter()
    for spec in sweep.runs:
        execute(spec, sweep.blobs)
    return (time.perf_counter() - started) / len(sweep.runs)


def _seconds_a_run(client: Client, config: dict[str, Any]) -> float:
    """From submission to the last result, by the server's clock."""
    job_id = client.submit(config, force=True).id
    while not (job := client.job(job_id)).finished_at:
        time.sleep(1)
    if job.counts.statuses != {"ok": job.counts.total}:
        raise RuntimeError(f"the job did not succeed: {job.counts}")
    return (job.finished_at - job.created_at).total_seconds() / job.counts.total


def _measure(label: str, lab: Lab, baseline: float, *, remote: bool) -> None:
    seconds = []
    for workers in (1, 2):
        server = lab.start("serve", "--port", 0, "--workers", 0 if remote else workers)
        started = [
            lab.start("worker", "--server", server.url, "--slots", 1) for _ in range(workers if remote else 0)
        ]
        for worker in started:
            worker.wait_for("through the broker")
        with Client(server.url) as client:
            # Fills the build cache, and starts every worker's process.
            _seconds_a_run(client, counting(4, steps=5_000_000))
            if workers == 1:
                _seconds_a_run(client, counting(1))
                overhead = 1000 * (_seconds_a_run(client, SHORT) - baseline)
                beside = f"the run alone {1000 * baseline:.0f} ms"
                figure(f"{label}: queue overhead a run", overhead, "ms", at_most=50, beside=beside)
            seconds.append(_seconds_a_run(client, LONG))
        for process in (*started, server):
            process.popen.terminate()
            process.popen.wait()
    figure(
        f"{label}: two workers over one",
        seconds[0] / seconds[1],
        "x",
        at_least=1.8,
        beside=f"runs of {seconds[0]:.2f} s",
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for variable in [variable for variable in os.environ if variable.startswith("MASKBENCH_")]:
            del os.environ[variable]
        os.environ["MASKBENCH_HOME"] = str(folder / "home")
        baseline = _seconds_without_queue(SHORT)
        with Lab(folder) as lab:
            _measure("SQLite, local pool", lab, baseline, remote=False)
        with (
            Postgres() as postgres,
            Redis() as redis,
            Lab(folder, MASKBENCH_DATABASE_URL=postgres.url, MASKBENCH_BROKER_URL=redis.url) as lab,
        ):
            _measure("PostgreSQL, Celery", lab, baseline, remote=True)


if __name__ == "__main__":
    main()
