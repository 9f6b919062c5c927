"""The server's background thread: it takes back expired leases and feeds the broker."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from maskbench_backend.services.context import Service
from maskbench_backend.services.leases import RunQueue

_log = logging.getLogger(__name__)
_TICK_SECONDS = 0.5


class Keeper:
    """Several may share a database."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._wake = threading.Event()
        self._stopped = False
        self._dispatcher = None
        if service.settings.broker_url:
            from maskbench_backend.services.dispatch import Dispatcher

            self._dispatcher = Dispatcher(service, service.settings.broker_url)
            service.listeners.append(self._wake.set)

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._keep, name="keeper", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopped = True
            self._wake.set()
            thread.join(10)

    def _keep(self) -> None:
        # While the server or its database was down nobody could renew a lease, so workers get time to.
        grace = self._service.settings.lease_seconds / 4
        next_expiry = time.monotonic() + grace
        last_failure = None
        while not self._stopped:
            self._wake.clear()
            try:
                if time.monotonic() >= next_expiry:
                    RunQueue(self._service).expire()
                    next_expiry = time.monotonic() + _TICK_SECONDS
                if self._dispatcher:
                    self._dispatcher.dispatch()
                last_failure = None
            except Exception as error:
                next_expiry = time.monotonic() + max(grace, 2 * _TICK_SECONDS)
                if type(error) is not last_failure:
                    _log.warning(
                        "cannot tend the queue, and will keep trying: %s", str(error).partition("\n")[0]
                    )
                last_failure = type(error)
                time.sleep(_TICK_SECONDS)
            self._wake.wait(_TICK_SECONDS)
