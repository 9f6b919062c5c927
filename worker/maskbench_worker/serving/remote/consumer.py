"""The Celery worker that passes the broker's messages to a pool, and knows when none can come."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from maskbench_core.records.messages import PING_TASK, RUN_TASK, Presence, broker_queue, ping_queue
from maskbench_host.broker import Broker

_RETRY_SECONDS = 1


class Listener(threading.Thread):
    """Consumes until the process ends, and connects afresh whenever the server's pings stop coming.

    A connection can be open and useless: to a frozen broker, or to another database than the server's.
    """

    def __init__(
        self, broker: Broker, worker: Presence, deliver: Callable[[], None], silence_seconds: float
    ) -> None:
        super().__init__(daemon=True)
        #: Why the latest connection failed.
        self.failure: str | None = None
        #: Set from when the pings are overdue until a message comes.
        self.silence: str | None = None
        self.has_heard = False
        self._broker = broker
        self._deliver = deliver
        self._silence_seconds = silence_seconds
        self._due_at = 0.0
        self._controller = _controller(broker, worker)

    def run(self) -> None:
        self._controller.start()

    def connect(self, connection: Any) -> Any:
        while True:
            try:
                connection.connect()
            except Exception as error:
                self.fail(error)
                time.sleep(_RETRY_SECONDS)
            else:
                self._expect_ping()
                return connection

    def fail(self, error: Exception) -> None:
        if not isinstance(error, _SilenceError):
            self.failure = self._broker.failure(error)

    def check_pings(self) -> None:
        if time.monotonic() > self._due_at:
            self.failure = None
            self.silence = (
                f"hears nothing from the server through the broker {self._broker.label}, "
                "which may be frozen, or not the server's Redis and database"
            )
            raise _SilenceError("the server's pings are overdue")

    def hear(self, *, of_a_run: bool) -> None:
        self.failure = self.silence = None
        self.has_heard = True
        if of_a_run:
            self._deliver()
        self._expect_ping()

    def _expect_ping(self) -> None:
        self._due_at = time.monotonic() + self._silence_seconds


class _SilenceError(ConnectionError):
    """Celery answers it with a new connection."""


def _listener() -> Listener:
    """Celery runs the default app's task, whichever app got the message, but in that app's thread."""
    thread = threading.current_thread()
    assert isinstance(thread, Listener)
    return thread


def _run() -> None:
    _listener().hear(of_a_run=True)


def _ping() -> None:
    _listener().hear(of_a_run=False)


def _controller(broker: Broker, worker: Presence) -> Any:
    app = broker.celery_app()
    from celery.worker.consumer import Consumer
    from kombu import Queue

    # It would warn of every new connection, where the pool says once what is wrong.
    logging.getLogger(Consumer.__module__).setLevel(logging.ERROR)

    class WatchedConsumer(Consumer):  # type: ignore[misc]
        def ensure_connected(self, connection: Any) -> Any:
            return _listener().connect(connection)

        def perform_pending_operations(self) -> None:
            """Celery calls this before each wait for a message."""
            super().perform_pending_operations()
            _listener().check_pings()

        def on_connection_error_after_connected(self, error: Exception) -> None:
            _listener().fail(error)
            super().on_connection_error_after_connected(error)
            time.sleep(_RETRY_SECONDS)

    app.task(name=RUN_TASK, shared=False)(_run)
    app.task(name=PING_TASK, shared=False)(_ping)
    app.set_default()
    offer = worker.offer
    names = [ping_queue(worker.id), *(broker_queue(offer.fingerprint, key) for key in worker.route_keys())]
    app.conf.task_queues = [Queue(name, no_declare=True) for name in names]
    # Celery's own pools can stop neither native code nor compilers, so the task only hands over to ours.
    return app.WorkController(
        hostname=f"{worker.id}@maskbench",
        consumer_cls=WatchedConsumer,
        pool="solo",
        concurrency=1,
        # Without it, the broker is asked for a message only once the task has returned.
        use_eventloop=False,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )
