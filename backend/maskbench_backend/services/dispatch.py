"""Keeps the broker's queues topped up: a message for each of the next few runs, and a ping for each worker.

A message names no run. The claim that it causes decides whose turn it is, so the broker's order is of no
account, a spare message is harmless, and a lost one shows as a queue that is too short.
"""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, select

from maskbench_backend.services.context import Service
from maskbench_backend.services.workers import live_workers
from maskbench_backend.store.tables import queue
from maskbench_core.records.messages import PING_TASK, RUN_TASK, Presence, broker_queue, ping_queue
from maskbench_host.broker import Broker

_log = logging.getLogger(__name__)
_MESSAGES_PER_SLOT = 2
_PING_SECONDS = 1
_RETRY_SECONDS = 1
#: So that the queues of workers and versions that are gone do not stay.
_QUEUE_LIFE_SECONDS = 60


class Dispatcher:
    def __init__(self, service: Service, broker_url: str) -> None:
        self._database = service.database
        self._state = service.broker
        self._broker = Broker.at(broker_url)
        self._celery = self._broker.celery_app()
        self._connection: Any = None
        self._retry_at = self._ping_at = 0.0

    def dispatch(self) -> None:
        if time.monotonic() < self._retry_at:
            return
        with self._database.read() as connection:
            workers = [worker for worker, _ in live_workers(connection) if worker.uses_broker]
            wanted = _wanted_messages(connection, workers)
        try:
            if time.monotonic() >= self._ping_at:
                self._ping(workers)
            for name, count in wanted.items():
                self._top_up(name, RUN_TASK, count)
        except Exception as error:
            self._fail(error)
        else:
            if self._state.trouble:
                _log.info("the broker takes messages again")
            self._state.trouble = None

    def _ping(self, workers: Sequence[Presence]) -> None:
        # Nobody reads this one. It shows whether the broker takes messages, even with no worker about.
        own = self._queue(ping_queue("server"))
        self._send(own, PING_TASK)
        own.purge()
        for worker in workers:
            self._top_up(ping_queue(worker.id), PING_TASK, 1)
        self._ping_at = time.monotonic() + _PING_SECONDS

    def _top_up(self, name: str, task: str, count: int) -> None:
        target = self._queue(name)
        for _ in range(count - target.queue_declare().message_count):
            self._send(target, task)

    def _queue(self, name: str) -> Any:
        from kombu import Queue

        self._connection = self._connection or self._celery.connection_for_write()
        return Queue(name, routing_key=name, expires=_QUEUE_LIFE_SECONDS).bind(
            self._connection.default_channel
        )

    def _send(self, target: Any, task: str) -> None:
        self._celery.send_task(task, queue=target, connection=self._connection, declare=[], retry=False)

    def _fail(self, error: Exception) -> None:
        trouble = f"the server {self._broker.failure(error)}"
        if trouble != self._state.trouble:
            _log.warning("%s; it keeps trying", trouble)
        self._state.trouble = trouble
        broken, self._connection = self._connection, None
        with suppress(Exception):
            broken.release()
        self._retry_at, self._ping_at = time.monotonic() + _RETRY_SECONDS, 0.0


def _wanted_messages(connection: Connection, workers: Sequence[Presence]) -> Counter[str]:
    """By the name of the broker's queue."""
    slots: Counter[tuple[str, frozenset[str]]] = Counter()
    for worker in workers:
        slots[worker.offer.fingerprint, frozenset(worker.route_keys())] += worker.slots
    wanted: Counter[str] = Counter()
    for (fingerprint, routes), count in slots.items():
        waiting = connection.scalars(
            select(queue.c.route)
            .where(queue.c.lease_token.is_(None), queue.c.reserved_for.is_(None))
            .where(queue.c.fingerprint == fingerprint, queue.c.route.in_(routes))
            .limit(count * _MESSAGES_PER_SLOT)
        )
        wanted |= Counter(broker_queue(fingerprint, route) for route in waiting)
    return wanted
