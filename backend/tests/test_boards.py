"""Self-tests that are asked of a worker's board."""

from datetime import UTC, datetime

import pytest

from backend.tests.support import worker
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
        connection.execute(tables.workers.update().values(last_seen=1))
    status, text = refusal(board)
    assert (status, "is offline" in text) == (409, True)
    assert RunQueue(service).announce(board) == 0
