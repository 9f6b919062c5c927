"""The workers' boards, and their calibrations."""

from sqlalchemy import select

from maskbench_backend.errors import NotFoundError
from maskbench_backend.models import MAX_PAGE_SIZE, Board, Job, ResultFilter
from maskbench_backend.services import jobs, results, workers
from maskbench_backend.services.context import Service
from maskbench_backend.store import tables
from maskbench_core.calibration import NAME_PREFIX, Calibration, calibration_of
from maskbench_core.errors import BadInputError

_LISTED_CALIBRATIONS = 20


def list_boards(service: Service) -> list[Board]:
    return [
        Board(
            **dict(each.board),
            worker=each.name,
            alive=each.alive,
            running=each.running,
            last_seen=each.last_seen,
        )
        for each in workers.list_workers(service)
        if each.board
    ]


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
