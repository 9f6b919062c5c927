"""Self-tests and calibrations of the workers' boards, and the list of workers."""

from datetime import UTC, datetime

import pytest

from backend.tests.support import worker
from maskbench_backend.services import workers
from maskbench_backend.services.leases import RunQueue
from maskbench_backend.store import tables
from maskbench_core.chips.boards import BoardCheck, BoardStatus


def after_checks(presence, count):
    last = BoardCheck(number=count, finished_at=datetime.now(UTC)) if count else None
    return presence.model_copy(
        update={"board": BoardStatus(probe="0671", condition="ready", last_check=last)}
    )


@pytest.fixture
def board():
    return after_checks(worker(), 0)


def test_requests_join_until_the_worker_answers(service, api, board):
    queue = RunQueue(service)
    assert queue.announce(board) == 0
    for number in (1, 2):
        for _ in range(2):
            assert api.post(f"boards/{board.id}/check").status_code == 202
        assert queue.announce(after_checks(board, number - 1)) == number
        assert api.get("boards").json()[0]["checking"]
        queue.announce(after_checks(board, number))
        assert not api.get("boards").json()[0]["checking"]


def test_a_worker_that_the_server_had_forgotten_counts_on(service, api, board):
    RunQueue(service).announce(board := after_checks(board, 3))
    api.post(f"boards/{board.id}/check")
    assert RunQueue(service).announce(board) == 4


def test_only_a_live_board_of_the_service_is_checked(service, api, board):
    def refusal(presence):
        reply = api.post(f"boards/{presence.id}/check")
        return reply.status_code, reply.text

    RunQueue(service).announce(without_board := worker())
    assert refusal(without_board)[0] == 404

    RunQueue(service, private=True).announce(board)
    status, text = refusal(board)
    assert (status, "in use by a command" in text) == (409, True)

    RunQueue(service).announce(board)
    with service.database.write() as connection:
        connection.execute(tables.workers.update().values(first_seen=1, last_seen=1))
    status, text = refusal(board)
    assert (status, "is offline" in text) == (409, True)
    assert RunQueue(service).announce(board) == 0


def attached(service, probe, host="rack"):
    presence = worker(targets=["board"], boards=["stm32f407"])
    status = BoardStatus(probe=probe, condition="ready", profiles=["stm32f407"])
    presence = presence.model_copy(update={"name": f"{host} {probe}", "board": status})
    RunQueue(service).announce(presence)
    return presence


def test_a_calibration_keeps_to_one_board(service, api):
    queue, left, right = RunQueue(service), attached(service, "left"), attached(service, "right")

    def calibrate(**request):
        return api.post("calibrations", json={"profile": "stm32f407"} | request)

    job = calibrate(board=right.id).json()
    assert (job["board"], queue.claim(left)) == ("rack right", None)
    api.post(f"jobs/{job['id']}/cancel")
    queue.leave(right.id)
    waiting, *_ = api.post(f"jobs/{job['id']}/retry").json()["waiting"]
    assert ("keeps to one worker" in waiting["reason"], queue.claim(left)) == (True, None)
    right = attached(service, "right")
    assert queue.claim(right)
    api.post(f"jobs/{job['id']}/cancel")

    calibrate()
    assert [bool(queue.claim(each)) for each in (left, right, left)] == [True, False, True]

    attached(service, "left", host="desk")
    for request, refusal in (
        ({"board": "rigth"}, "did you mean 'right'"),
        ({"board": "LEFT"}, "give 'desk left' or 'rack left'"),
        ({"board": "right", "profile": "stm32l4r5"}, "does not run the profile stm32l4r5"),
    ):
        assert refusal in calibrate(**request).json()["message"]


def test_a_dead_worker_is_listed_until_it_is_started_again(service):
    queue, dead, beside = RunQueue(service), worker(), worker()
    table = tables.workers

    def listed():
        return {each.id: each.alive for each in workers.list_workers(service)}

    for each in (dead, beside):
        queue.announce(each)
    with service.database.write() as connection:
        connection.execute(table.update().values(first_seen=1))
        connection.execute(table.update().where(table.c.id == dead.id).values(last_seen=2))
    assert listed() == {beside.id: True, dead.id: False}
    queue.announce(again := worker())
    assert listed() == {beside.id: True, again.id: True}
