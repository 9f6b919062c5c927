"""Sends run ids to the broker. A lost message is sent again, and a second copy is harmless."""

import logging
import time
from collections.abc import Sequence

from kombu.exceptions import OperationalError
from redis import RedisError
from sqlalchemy import Connection, select

from maskbench_backend.services.context import Service
from maskbench_backend.services.workers import live_workers
from maskbench_backend.store.database import Now
from maskbench_backend.store.tables import queue
from maskbench_core.broker import celery_app
from maskbench_core.protocol import RUN_TASK, broker_queue

_log = logging.getLogger(__name__)
#: The broker is first in, first out, so it gets only the few most urgent runs at a time.
_MESSAGES_PER_SLOT = 2
_RETRY_SECONDS = 1


class Dispatcher:
    def __init__(self, service: Service, broker_url: str) -> None:
        self._database = service.database
        self._resend_seconds = service.settings.lease_seconds / 2
        self._celery = celery_app(broker_url)
        self._failed_at: float | None = None

    def dispatch(self) -> None:
        if self._failed_at is not None and time.monotonic() < self._failed_at + _RETRY_SECONDS:
            return
        with self._database.read() as connection:
            due = self._due(connection)
        if not due:
            return
        # Marked first: a worker may claim and release the run before the send returns.
        self._mark(list(due), Now())
        try:
            for run_id, name in due.items():
                self._celery.send_task(RUN_TASK, args=[run_id], queue=name, retry=False)
        except (OperationalError, RedisError, OSError) as error:
            self._mark(list(due), None)
            if self._failed_at is None:
                _log.warning("cannot reach the broker, and will keep trying: %s", error)
            self._failed_at = time.monotonic()
        else:
            self._failed_at = None

    def _due(self, connection: Connection) -> dict[int, str]:
        """The broker's queue of each run to send, most urgent first."""
        slots: dict[tuple[str, frozenset[str]], int] = {}
        for worker, _ in live_workers(connection):
            if worker.uses_broker:
                kind = (worker.offer.fingerprint, frozenset(worker.offer.route_keys()))
                slots[kind] = slots.get(kind, 0) + worker.slots
        is_due = queue.c.sent_at.is_(None) | (queue.c.sent_at < Now() - self._resend_seconds)
        due: dict[int, str] = {}
        for (fingerprint, routes), count in slots.items():
            rows = connection.execute(
                select(queue.c.run_id, queue.c.route, is_due.label("is_due"))
                .where(queue.c.lease_token.is_(None), queue.c.reserved_for.is_(None))
                .where(queue.c.fingerprint == fingerprint, queue.c.route.in_(routes))
                .order_by(queue.c.rank, queue.c.run_id)
                .limit(count * _MESSAGES_PER_SLOT)
            )
            due |= {row.run_id: broker_queue(fingerprint, row.route) for row in rows if row.is_due}
        return due

    def _mark(self, run_ids: Sequence[int], sent_at: Now | None) -> None:
        unlocked = select(queue.c.run_id).where(queue.c.run_id.in_(run_ids)).with_for_update(skip_locked=True)
        with self._database.write() as connection:
            connection.execute(
                queue.update().where(queue.c.run_id.in_(unlocked.correlate(None))).values(sent_at=sent_at)
            )
