"""The workers' boards, and their calibrations."""

from sqlalchemy import select

from maskbench_backend.errors import ConflictError, NotFoundError
from maskbench_backend.models import MAX_PAGE_SIZE, Board, Job, ResultFilter
from maskbench_backend.services import jobs, results, workers
from maskbench_backend.services.context import Service
from maskbench_backend.store import tables
from maskbench_core.chips.boards import BoardStatus
from maskbench_core.errors import BadInputError
from maskbench_core.sweeps.calibration import NAME_PREFIX, Calibration, calibration_of

_LISTED_CALIBRATIONS = 20


def _next_check(board: BoardStatus) -> int:
    return board.last_check.number + 1 if board.last_check else 1


def list_boards(service: Service) -> list[Board]:
    with service.database.read() as connection:
        rows = connection.execute(select(tables.workers.c.id, tables.workers.c.check_wanted))
        wanted = {row.id: row.check_wanted or 0 for row in rows}
    return [
        Board(
            **dict(each.board),
            id=each.id,
            worker=each.name,
            checking=each.alive and wanted.get(each.id, 0) >= _next_check(each.board),
            alive=each.alive,
            running=each.running,
            last_seen=each.last_seen,
        )
        for each in workers.list_workers(service)
        if each.board
    ]


def request_check(service: Service, board_id: str) -> Board:
    """A request joins one that is still under way."""
    board = next((each for each in list_boards(service) if each.id == board_id), None)
    if board is None:
        raise NotFoundError(f"no board has the id {board_id}; a worker gets a new one each time it starts")
    if not board.alive:
        raise ConflictError(f"the worker of {board.probe} is offline")
    table = tables.workers
    update = table.update().where(table.c.id == board_id, ~table.c.private)
    with service.database.write() as connection:
        if not connection.execute(update.values(check_wanted=_next_check(board))).rowcount:
            raise ConflictError(f"{board.probe} is in use by a command, and not by this service")
    return board.model_copy(update={"checking": True})


def list_calibrations(service: Service) -> list[Job]:
    table = tables.jobs
    query = select(table.c.id).where(table.c.name.startswith(NAME_PREFIX)).order_by(table.c.id.desc())
    with service.database.read() as connection:
        ids = connection.scalars(query.limit(_LISTED_CALIBRATIONS)).all()
    return [jobs.get_job(service, job_id) for job_id in ids]


def get_calibration(service: Service, job_id: int) -> Calibration:
    job = jobs.get_job(service, job_id)
    stored = results.list_results(service, ResultFilter(job=[job_id]), limit=MAX_PAGE_SIZE).items
    try:
        return calibration_of(job_id, job.name, [(result, result.run_id) for result in stored])
    except BadInputError as error:
        raise NotFoundError(error.message) from None
