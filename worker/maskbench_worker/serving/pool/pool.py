"""A worker: its slots, and its presence in the queue."""

import logging
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from maskbench_core.records.messages import MAX_TROUBLE_CHARACTERS, AccessDeniedError, Presence, RunSource
from maskbench_worker.serving.pool.executor import Executor
from maskbench_worker.serving.pool.slot import Slot

_log = logging.getLogger(__name__)
_ANNOUNCE_SECONDS = 3
_IDLE_SECONDS = 0.5
_REPEAT_WARNING_SECONDS = 60
_RECHECK_SECONDS = 2


class Pool:
    """Works between `__enter__` and `__exit__`, which gives unfinished runs back.

    It asks the source for runs, unless `uses_broker` is set: then it asks once for each call of `deliver`.
    """

    def __init__(
        self,
        source: RunSource,
        executor: Executor,
        slots: int,
        *,
        name: str | None = None,
        attended: bool = False,
    ) -> None:
        self.id = uuid.uuid4().hex
        #: What made it stop working.
        self.error: Exception | None = None
        self._source = source
        self._executor = executor
        self._name = name or socket.gethostname()
        self.uses_broker = False
        #: By the part that has one: a slot, or the broker's listener.
        self._troubles: dict[object, str | None] = {}
        self._reporting = threading.Lock()
        self.trouble: str | None = None
        self._attended = attended
        self._stopping = threading.Event()
        self._has_news = threading.Event()
        self._wakeups = [threading.Event() for _ in range(slots)]
        self._delivered = threading.Semaphore(0)
        self._free = threading.Semaphore(slots)
        self._warned: dict[str, float] = {}
        self._threads = [threading.Thread(target=self._stay_present, daemon=True)]
        self._threads += [
            threading.Thread(target=self._work, args=[wakeup], daemon=True) for wakeup in self._wakeups
        ]

    def presence(self) -> Presence:
        return Presence(
            id=self.id,
            name=self._name,
            slots=len(self._wakeups),
            offer=self._executor.offer(),
            uses_broker=self.uses_broker,
            trouble=self.trouble,
        )

    def report_trouble(self, part: object, trouble: str | None) -> None:
        """Tells the log and the source why it cannot get work. With None, that part is no cause."""
        with self._reporting:
            self._troubles[part] = trouble and trouble[:MAX_TROUBLE_CHARACTERS]
            before, trouble = self.trouble, next(filter(None, self._troubles.values()), None)
            self.trouble = trouble
        if trouble == before:
            return
        self._has_news.set()
        if trouble:
            _log.warning("%s cannot get work, and keeps trying: %s", self._name, trouble)
        else:
            _log.info("%s can get work again", self._name)

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self.wake()
        self._has_news.set()
        self._delivered.release(len(self._threads))
        for thread in self._threads:
            thread.join()
        with self._outlasting_errors():
            self._source.leave(self.id)

    def wake(self) -> None:
        """Says that there may be new runs."""
        for wakeup in self._wakeups:
            wakeup.set()

    def deliver(self) -> None:
        """Returns once a slot is free again, so that no message waits here while another worker idles."""
        self._free.acquire()
        self._delivered.release()
        with self._free:
            pass

    def _stay_present(self) -> None:
        while not self._stopping.is_set():
            with self._outlasting_errors():
                self._announce()
            self._has_news.wait(_ANNOUNCE_SECONDS)
            self._has_news.clear()

    def _announce(self) -> None:
        self._source.announce(self.presence())

    def _work(self, wakeup: threading.Event) -> None:
        slot = self._new_slot()
        while not self._stopping.is_set():
            wakeup.clear()
            self.report_trouble(slot, slot.defect)
            if slot.defect:
                if not self._stopping.wait(_RECHECK_SECONDS):
                    slot.check_machine()
            elif not self._can_work():
                self._stopping.wait(_IDLE_SECONDS)
            elif self.uses_broker:
                self._take_delivered(slot)
            elif not self._take(slot):
                wakeup.wait(_IDLE_SECONDS)
        slot.close()

    def _new_slot(self) -> Slot:
        return Slot(self._source, self._executor, self._stopping, attended=self._attended)

    def _can_work(self) -> bool:
        return True

    def _take_delivered(self, slot: Slot) -> None:
        if self._delivered.acquire(timeout=_IDLE_SECONDS):
            self._take(slot)
            self._free.release()

    def _take(self, slot: Slot) -> bool:
        with self._outlasting_errors():
            if not self._stopping.is_set() and (claim := self._source.claim(self.presence())):
                slot.work(claim)
                return True
        return self._stopping.is_set()

    @contextmanager
    def _outlasting_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._attended or isinstance(error, AccessDeniedError):
                self.error = self.error or error
                self._stopping.set()
                return
            summary = str(error).partition("\n")[0]
            now = time.monotonic()
            self._warned = {
                text: at for text, at in list(self._warned.items()) if now - at < _REPEAT_WARNING_SECONDS
            }
            if summary not in self._warned:
                self._warned[summary] = now
                _log.warning("%s; the worker carries on", summary)
