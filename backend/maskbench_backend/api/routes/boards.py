"""Boards, and calibrations of the cycle model against them."""

from fastapi import Response

from maskbench_backend.api.dependencies import Caller, RowId, TheService, scoped_router
from maskbench_backend.api.problems import problems
from maskbench_backend.models import Board, Job
from maskbench_backend.services import boards, jobs, submission
from maskbench_core.chips.profiles import load_profile
from maskbench_core.records.messages import API_PREFIX, RandomId
from maskbench_core.sweeps.calibration import Calibration, CalibrationRequest, calibration_config
from maskbench_core.sweeps.expansion import expand

reading = scoped_router("read", "boards")
submitting = scoped_router("submit", "boards")


@reading.get("/boards")
def list_boards(service: TheService) -> list[Board]:
    """The probes that workers were told to use."""
    return boards.list_boards(service)


@submitting.post("/boards/{id}/check", status_code=202, responses=problems(404, 409))
def check_board(service: TheService, id: RandomId) -> Board:
    """Has its worker flash and run the self-test, after its current run. Passing ends a quarantine.

    The answer is in the board's `last_check` once `checking` is false again.
    """
    return boards.request_check(service, id)


@submitting.post("/calibrations", status_code=201, responses=problems(400, 413))
def submit_calibration(
    service: TheService, caller: Caller, request: CalibrationRequest, response: Response
) -> Job:
    """A job that times each rule of the cycle model, and some gadgets, on one board with this profile."""
    config = calibration_config(load_profile(request.profile))
    job_id, _ = submission.submit(
        service, submission.Submission(config, expand(config), submitted_by=caller.name, board=request.board)
    )
    response.headers["Location"] = f"{API_PREFIX}/calibrations/{job_id}"
    return jobs.get_job(service, job_id)


@reading.get("/calibrations")
def list_calibrations(service: TheService) -> list[Job]:
    """The jobs of the latest 20, newest first."""
    return boards.list_calibrations(service)


@reading.get("/calibrations/{id}", responses=problems(404))
def get_calibration(service: TheService, id: RowId) -> Calibration:
    """By its job's id. It grows as the runs finish."""
    return boards.get_calibration(service, id)
