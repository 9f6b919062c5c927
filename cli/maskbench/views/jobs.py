"""Jobs, their runs and their workers."""

from collections.abc import Iterable, Sequence

import typer

from maskbench.terminal import print_rows, printable, shown_time
from maskbench_backend.models import Job, Run, Worker


def _outcome(job: Job) -> str:
    assessed = "; ".join(f"{each.label}: {each.runs}" for each in job.counts.assessed)
    return f"{job.status} ({assessed})" if assessed else job.status


def print_job(job: Job, as_json: bool) -> None:
    if as_json:
        typer.echo(job.model_dump_json(indent=2))
        return
    counts = job.counts
    cancelled = counts.statuses.get("cancelled", 0)
    progress = f"{counts.finished - cancelled} of {counts.total} runs finished"
    typer.echo(printable(f"Job {job.id} ({job.name}): {_outcome(job)}, {progress}"))
    for note in (*(f"{runs.runs} waiting: {runs.reason}" for runs in job.waiting), *job.warnings):
        typer.echo(printable(note))


def print_jobs(jobs: Sequence[Job]) -> None:
    rows = [
        (
            job.id,
            job.name,
            _outcome(job),
            f"{job.counts.finished}/{job.counts.total}",
            shown_time(job.created_at),
        )
        for job in jobs
    ]
    print_rows(("job", "name", "status", "runs", "submitted"), rows, "There are no jobs.")


def print_runs(runs: Iterable[Run]) -> None:
    rows = []
    for run in runs:
        spec, result = run.spec, run.result
        params = " ".join(f"{key}={value}" for key, value in spec.params.items())
        params += f" ({spec.target})" * spec.runs_on.is_circuit
        state = result.verdict_or_status + " (reused)" * result.reused if result else run.state
        cycles = result and (result.latency if spec.runs_on.is_circuit else result.cycles)
        note = (result.error or result.provenance) if result else run.worker
        rows.append((run.id, spec.family, spec.variant, spec.shares, params, spec.rng, state, cycles, note))
    print_rows(("run", "family", "variant", "shares", "params", "rng", "status", "cycles", "note"), rows, "")


def _state(worker: Worker) -> str:
    if not worker.alive:
        return "silent"
    if worker.board and worker.board.condition != "ready" and not worker.trouble:
        return f"board: {worker.board.condition.replace('_', ' ')}"
    return "cannot get work" if worker.trouble else "ready" if worker.current else "other code or firmware"


def print_workers(workers: Sequence[Worker]) -> None:
    rows = [
        (
            worker.name,
            _state(worker),
            f"{len(worker.running)}/{worker.slots}",
            ", ".join(f"{name} {version}" for name, version in worker.offer.toolchains.items()),
            ", ".join((*worker.offer.targets, *worker.offer.boards)),
            "yes" if worker.offer.sandbox else "no",
        )
        for worker in workers
    ]
    print_rows(("worker", "state", "busy", "toolchains", "targets", "sandbox"), rows, "There are no workers.")
    for worker in workers:
        if worker.alive and worker.trouble:
            typer.echo(printable(f"{worker.name}: {worker.trouble}"))
