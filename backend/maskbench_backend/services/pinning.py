"""Keeps the runs of a job on one board."""

from sqlalchemy import Connection, select

from maskbench_backend.services import workers
from maskbench_backend.services.recording import lock_job
from maskbench_backend.store.tables import jobs, queue
from maskbench_core.errors import BadInputError, unknown
from maskbench_core.records.messages import Route
from maskbench_core.sweeps.expansion import Sweep


def worker_for(connection: Connection, named: str, sweep: Sweep) -> str:
    """The name of the worker whose board has this id, probe or worker, and suits the sweep."""
    boards = [(each, each.board) for each, _ in workers.live_workers(connection) if each.board]
    found = {
        worker.name: board
        for worker, board in boards
        if named.strip().lower() in (worker.id, worker.name.lower(), board.probe.lower())
    }
    if not found:
        raise BadInputError(unknown("board", named, {board.probe for _, board in boards}), key="board")
    if len(found) > 1:
        options = " or ".join(map(repr, sorted(found)))
        raise BadInputError(f"several workers have {named}; give {options}", key="board")
    ((name, board),) = found.items()
    if not (profiles := {spec.profile for spec in sweep.runs if spec.runs_on.needs_board}):
        raise BadInputError("no run of this job is on a board", key="board")
    if foreign := sorted(profiles - set(board.profiles)):
        own = ", ".join(board.profiles) or "none"
        raise BadInputError(
            f"{board.probe} does not run the profile {foreign[0]}; it runs {own}", key="board"
        )
    return name


def pin(connection: Connection, job_id: int, worker: str) -> bool:
    """False if another board was quicker."""
    if earlier := lock_job(connection, job_id).board:
        return bool(earlier == worker)
    connection.execute(jobs.update().where(jobs.c.id == job_id).values(board=worker))
    of_the_job = queue.c.job_id == job_id
    for key in connection.scalars(select(queue.c.route).where(of_the_job).distinct()).all():
        pinned = Route.from_key(key).pinned_to(worker).key
        connection.execute(queue.update().where(of_the_job, queue.c.route == key).values(route=pinned))
    return True
