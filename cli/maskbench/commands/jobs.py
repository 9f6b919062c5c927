"""`maskbench jobs`."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from maskbench.terminal import Column, print_json, print_table, printable
from maskbench.wiring import open_service
from maskbench_core.errors import BadInputError

if TYPE_CHECKING:
    from pydantic import BaseModel

    from maskbench.client import Client
    from maskbench.client_local import LocalClient
    from maskbench_backend.models import Job, Worker

app = typer.Typer(help="Submit, inspect, cancel and retry jobs.", no_args_is_help=True)

Server = Annotated[str | None, typer.Option(metavar="URL", help="Use this server, not the local store.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
JobId = Annotated[int, typer.Argument(metavar="JOB", min=0, max=1 << 53)]
RunId = Annotated[int, typer.Argument(metavar="RUN", min=0, max=1 << 53)]


@contextmanager
def connected(server: str | None) -> Iterator["Client | LocalClient"]:
    if server is None:
        from maskbench.client_local import LocalClient

        with open_service() as service:
            yield LocalClient(service)
    else:
        from maskbench.client import Client

        with Client(server) as client:
            yield client


def shown_time(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else ""


def print_records(records: Iterable["BaseModel"]) -> None:
    print_json([record.model_dump(mode="json") for record in records])


def print_rows(headers: Sequence[str], rows: Sequence[Sequence[object]], if_empty: str) -> None:
    if not rows:
        typer.echo(if_empty)
        return
    columns = []
    for header, cells in zip(headers, zip(*rows, strict=True), strict=True):
        texts = ["" if cell is None else str(cell).partition("\n")[0] for cell in cells]
        columns.append(Column(header, texts, numeric=any(isinstance(cell, int) for cell in cells)))
    print_table(columns)


def _print_job(job: "Job", as_json: bool) -> None:
    if as_json:
        typer.echo(job.model_dump_json(indent=2))
        return
    counts = job.counts
    cancelled = counts.statuses.get("cancelled", 0)
    progress = f"{counts.finished - cancelled} of {counts.total} runs finished"
    typer.echo(printable(f"Job {job.id} ({job.name}): {job.status}, {progress}"))
    for note in (*(f"{runs.runs} waiting: {runs.reason}" for runs in job.waiting), *job.warnings):
        typer.echo(printable(note))


@app.command()
def submit(
    config: Path,
    server: Server = None,
    priority: Annotated[int, typer.Option(min=-100, max=100, help="Higher goes first.")] = 0,
    force: Annotated[bool, typer.Option("--force", help="Reuse no earlier result.")] = False,
    as_json: AsJson = False,
) -> None:
    """Queue a config without waiting for it."""
    from maskbench_core.sweeps.attaching import load_config

    loaded = load_config(config)
    with connected(server) as client:
        _print_job(client.submit(loaded, priority=priority, force=force), as_json)


@app.command("list")
def list_jobs(
    server: Server = None,
    limit: Annotated[int, typer.Option(min=1, max=1 << 31)] = 20,
    as_json: AsJson = False,
) -> None:
    """List the newest jobs."""
    with connected(server) as client:
        jobs = list(islice(client.jobs(), limit))
    if as_json:
        print_records(jobs)
        return
    rows = [
        (
            job.id,
            job.name,
            job.status,
            f"{job.counts.finished}/{job.counts.total}",
            shown_time(job.created_at),
        )
        for job in jobs
    ]
    print_rows(("job", "name", "status", "runs", "submitted"), rows, "There are no jobs.")


@app.command()
def show(job_id: JobId, server: Server = None, as_json: AsJson = False) -> None:
    """Show a job's progress and its runs."""
    with connected(server) as client:
        _print_job(client.job(job_id), as_json)
        if as_json:
            return
        rows = []
        for run in client.runs(job_id):
            spec, result = run.spec, run.result
            params = " ".join(f"{key}={value}" for key, value in spec.params.items())
            params += " (rtl)" * (spec.target == "rtl")
            state = (
                f"{result.status} (reused)"
                if result and result.reused
                else result.status
                if result
                else run.state
            )
            cycles, note = (
                (result.latency if spec.target == "rtl" else result.cycles, result.error or result.provenance)
                if result
                else (None, run.worker)
            )
            rows.append(
                (run.id, spec.family, spec.variant, spec.shares, params, spec.rng, state, cycles, note)
            )
    print_rows(("run", "family", "variant", "shares", "params", "rng", "status", "cycles", "note"), rows, "")


@app.command()
def cancel(job_id: JobId, server: Server = None, as_json: AsJson = False) -> None:
    """Stop a job. Its finished results stay."""
    with connected(server) as client:
        _print_job(client.cancel(job_id), as_json)


@app.command()
def retry(job_id: JobId, server: Server = None, as_json: AsJson = False) -> None:
    """Queue a job's failed and cancelled runs again."""
    with connected(server) as client:
        _print_job(client.retry(job_id), as_json)


@app.command()
def results(job_id: JobId, server: Server = None, as_json: AsJson = False) -> None:
    """Print a job's results as CSV or JSON."""
    with connected(server) as client:
        client.export(sys.stdout.buffer, "json" if as_json else "csv", job=[client.job(job_id).id])


@app.command()
def log(run_id: RunId, server: Server = None) -> None:
    """Print a run's log."""
    with connected(server) as client:
        typer.echo(printable(client.log(run_id)), nl=False)


@app.command()
def artifact(
    run_id: RunId,
    name: Annotated[str, typer.Argument(help="Such as firmware.elf, firmware.map or design.v.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Default: run-RUN-NAME.")] = None,
    server: Server = None,
) -> None:
    """Save a file that a run produced."""
    with connected(server) as client:
        contents = client.artifact(run_id, name)
    path = output or Path(f"run-{run_id}-{Path(name).name}")
    try:
        path.write_bytes(contents)
    except OSError as error:
        raise BadInputError(f"cannot be written: {error.strerror}", source=str(path)) from None
    typer.echo(f"Wrote {path}.")


def _state(worker: "Worker") -> str:
    if not worker.alive:
        return "silent"
    return "cannot get work" if worker.trouble else "ready" if worker.current else "other code or firmware"


@app.command()
def workers(server: Server = None, as_json: AsJson = False) -> None:
    """List the workers and what they offer."""
    with connected(server) as client:
        listed = client.workers()
    if as_json:
        print_records(listed)
        return
    rows = [
        (
            worker.name,
            _state(worker),
            f"{len(worker.running)}/{worker.slots}",
            ", ".join(f"{name} {version}" for name, version in worker.offer.toolchains.items()),
            ", ".join((*worker.offer.targets, *worker.offer.boards)),
            "yes" if worker.offer.sandbox else "no",
        )
        for worker in listed
    ]
    print_rows(("worker", "state", "busy", "toolchains", "targets", "sandbox"), rows, "There are no workers.")
    for worker in listed:
        if worker.alive and worker.trouble:
            typer.echo(printable(f"{worker.name}: {worker.trouble}"))
