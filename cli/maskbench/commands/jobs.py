"""`maskbench jobs`."""

import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer, echo

from maskbench.client.connecting import connected
from maskbench.options import OnlyJson, RunId, StoreServer
from maskbench.terminal import print_as, printable, write_file
from maskbench.views.jobs import print_job, print_jobs, print_runs, print_workers
from maskbench_core.sweeps.attaching import load_config

group = Typer(no_args_is_help=True)

JobId = Annotated[int, Argument(metavar="JOB", min=0, max=1 << 53)]


@group.command()
def submit(
    config: Path,
    server: StoreServer = None,
    priority: Annotated[int, Option(min=-100, max=100, help="Higher goes first.")] = 0,
    force: Annotated[bool, Option("--force", help="Reuse no earlier result.")] = False,
    as_json: OnlyJson = False,
) -> None:
    """Queue a config without waiting for it."""
    loaded = load_config(config)
    with connected(server) as client:
        print_job(client.submit(loaded, priority=priority, force=force), as_json)


@group.command("list")
def list_jobs(
    server: StoreServer = None,
    limit: Annotated[int, Option(min=1, max=1 << 31)] = 20,
    as_json: OnlyJson = False,
) -> None:
    """List the newest jobs."""
    with connected(server) as client:
        print_as(as_json, list(islice(client.jobs(), limit)), print_jobs)


@group.command()
def show(job_id: JobId, server: StoreServer = None, as_json: OnlyJson = False) -> None:
    """Show a job's progress and its runs."""
    with connected(server) as client:
        print_job(client.job(job_id), as_json)
        if not as_json:
            print_runs(client.runs(job_id))


@group.command()
def cancel(job_id: JobId, server: StoreServer = None, as_json: OnlyJson = False) -> None:
    """Stop a job. Its finished results stay."""
    with connected(server) as client:
        print_job(client.cancel(job_id), as_json)


@group.command()
def retry(job_id: JobId, server: StoreServer = None, as_json: OnlyJson = False) -> None:
    """Queue a job's failed and cancelled runs again."""
    with connected(server) as client:
        print_job(client.retry(job_id), as_json)


@group.command()
def results(job_id: JobId, server: StoreServer = None, as_json: OnlyJson = False) -> None:
    """Print a job's results as CSV or JSON."""
    with connected(server) as client:
        client.export(sys.stdout.buffer, "json" if as_json else "csv", job=[client.job(job_id).id])


@group.command()
def log(run_id: RunId, server: StoreServer = None) -> None:
    """Print a run's log."""
    with connected(server) as client:
        echo(printable(client.log(run_id)), nl=False)


@group.command()
def artifact(
    run_id: RunId,
    name: Annotated[str, Argument(help="Such as firmware.elf, firmware.map or design.v.")],
    output: Annotated[Path | None, Option("--output", "-o", help="Default: run-RUN-NAME.")] = None,
    server: StoreServer = None,
) -> None:
    """Save a file that a run produced."""
    with connected(server) as client:
        contents = client.artifact(run_id, name)
    path = output or Path(f"run-{run_id}-{Path(name).name}")
    write_file(path, contents)
    echo(f"Wrote {path}.")


@group.command()
def workers(server: StoreServer = None, as_json: OnlyJson = False) -> None:
    """List the workers and what they offer."""
    with connected(server) as client:
        print_as(as_json, client.workers(), print_workers)
