"""The pool's handles on its nursery and on the processes that execute runs."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.reduction import send_handle
from typing import Self

from maskbench_core.errors import CannotRunError
from maskbench_core.records.messages import Offer
from maskbench_host.folders import cache_limit_bytes
from maskbench_worker.fingerprint import code_files, fingerprint, revision_of
from maskbench_worker.serving.pool.messages import Answer, Request

ENGINE = "maskbench_worker.serving.pool.engine"


class _Nursery:
    def __init__(self, engine: str) -> None:
        self.connection, theirs = Pipe()
        arguments = [str(theirs.fileno()), engine, revision_of(code_files())]
        with theirs:
            # In its own session, so that Ctrl-C reaches only the parent, which decides what happens.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "maskbench_worker.serving.pool.nursery", *arguments],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,
                env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
            )
        self.children = 0
        self._greeting: Offer | str | None = None

    def offer(self) -> Offer:
        """Waits until the engine is loaded."""
        if self._greeting is None:
            try:
                self._greeting = self.connection.recv()
            except (EOFError, OSError):
                self._greeting = _how_it_ended(self.process.wait())
        if not isinstance(self._greeting, Offer):
            self.close()
            raise CannotRunError(f"the worker cannot start: {self._greeting}")
        return self._greeting

    def close(self) -> None:
        self.connection.close()
        if self._greeting is None:
            self.process.terminate()
        self.process.wait()


def _how_it_ended(code: int) -> str:
    if code >= 0:
        return f"the process exited with status {code}"
    return f"the process was killed by signal {-code} ({signal.strsignal(-code)})"


class Child:
    """One process, which executes one run at a time."""

    def __init__(self, nursery: _Nursery, lock: threading.Lock) -> None:
        self.nursery = nursery
        self._lock = lock
        self._ending: str | None = None
        self.fingerprint = nursery.offer().fingerprint
        self._connection, theirs = Pipe()
        with theirs:
            nursery.connection.send(None)
            send_handle(nursery.connection, theirs.fileno(), nursery.process.pid)
        self._pid: int = nursery.connection.recv()
        nursery.children += 1

    @property
    def is_ready(self) -> bool:
        """An idle process says nothing unless it has died."""
        return self._ending is None and not self._connection.poll()

    def begin(self, task: Request) -> None:
        # `wait` reports a death.
        with suppress(OSError):
            self._connection.send(task)

    def wait(self, seconds: float) -> Answer | None:
        if not self._connection.poll(seconds):
            return None
        try:
            answer: Answer = self._connection.recv()
        except (EOFError, OSError):
            return Answer(crash=self.kill())
        if answer.is_worn_out or answer.crash:
            self.kill()
        return answer

    def kill(self) -> str:
        """Ends the process with all that it started, and says how it ended."""
        if self._ending is None:
            with self._lock:
                try:
                    self.nursery.connection.send(self._pid)
                    self._ending = _how_it_ended(self.nursery.connection.recv())
                except (EOFError, OSError):
                    self._ending = "the process that watched over it was killed"
                    with suppress(OSError):
                        os.killpg(self._pid, signal.SIGKILL)
                self.nursery.children -= 1
            self._connection.close()
        return self._ending


class Executor:
    """Starts loading the engine at once, in the background. Safe to share between threads."""

    def __init__(self, engine: str = ENGINE) -> None:
        cache_limit_bytes()  # A wrong setting is refused here, before a run could be blamed for it.
        self._engine = engine
        self._lock = threading.Lock()
        #: The newest last. An older one lives on until its children have ended.
        self._nurseries = [_Nursery(engine)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            for nursery in self._nurseries:
                nursery.close()

    def _current(self) -> _Nursery:
        if self._nurseries[-1].process.poll() is not None:
            self._nurseries.append(_Nursery(self._engine))
        for idle in [nursery for nursery in self._nurseries[:-1] if not nursery.children]:
            idle.close()
            self._nurseries.remove(idle)
        return self._nurseries[-1]

    def offer(self) -> Offer:
        with self._lock:
            return self._current().offer()

    def reload_if_changed(self) -> None:
        """Makes new children run the code and firmware that are on disk now."""
        with self._lock:
            if self._current().offer().fingerprint != fingerprint():
                self._nurseries.append(_Nursery(self._engine))

    def retire(self, outdated: Child) -> None:
        """Ends the child, and makes new ones run what is on disk now."""
        outdated.kill()
        with self._lock:
            if outdated.nursery is self._nurseries[-1]:
                self._nurseries.append(_Nursery(self._engine))

    def spawn(self) -> Child:
        with self._lock:
            return Child(self._current(), self._lock)
