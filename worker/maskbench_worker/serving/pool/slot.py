"""Takes one claimed run at a time from its start to its report."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from maskbench_core.errors import BadInputError, CannotRunError
from maskbench_core.records.messages import AccessDeniedError, Claim, RunSource
from maskbench_core.records.results import Outcome, Result
from maskbench_worker.serving.pool.executor import Child, Executor
from maskbench_worker.serving.pool.messages import Answer, Checkup, Task

_POLL_SECONDS = 0.1
#: A longer wait between two polls means that the machine stood still, which is not the run's time.
_FROZEN_SECONDS = 1
_RETRY_SECONDS = 0.5
#: How long a finished run waits for a queue that cannot be reached.
_PATIENCE_SECONDS = 300
_CHECKUP_SECONDS = 60

Value = TypeVar("Value")


class _AbandonedError(Exception):
    """The run was cancelled or taken away, the worker is stopping, or its code was edited."""


class Slot:
    """When `attended`, a user is waiting for this very process, so errors are raised, not outlasted."""

    def __init__(
        self, source: RunSource, executor: Executor, stopping: threading.Event, *, attended: bool
    ) -> None:
        self._source = source
        self._executor = executor
        self._stopping = stopping
        self._attended = attended
        self._child: Child | None = None
        self._blobs: dict[str, bytes] = {}
        self._renewed_at = 0.0
        #: Why this machine could carry out no run, as the latest checkup found.
        self.defect: str | None = None

    def work(self, claim: Claim) -> None:
        self._renewed_at = time.monotonic()
        try:
            self._fetch_files(claim)
            child = self._child_for(claim)
            self._report(claim, self._execute(claim, child), child)
        except _AbandonedError:
            self.close()
            self._source.release(claim.lease, None)
        except Exception as error:
            self.close()
            self._source.release(claim.lease, self._counted(claim, f"{error}"))
            raise

    def check_machine(self, claim: Claim | None = None) -> None:
        deadline = time.monotonic() + _CHECKUP_SECONDS
        try:
            child = self._ready_child()
            child.begin(Checkup())
            while (answer := child.wait(_POLL_SECONDS)) is None:
                if claim:
                    self._keep_lease(claim)
                if self._stopping.is_set() or time.monotonic() > deadline:
                    raise _AbandonedError
            defect = answer.crash or answer.refusal
        except _AbandonedError:
            self.close()
            return
        except (CannotRunError, EOFError, OSError) as error:
            defect = str(error) or "it cannot start a process"
        self.defect = defect and defect.partition("\n")[0]

    def _counted(self, claim: Claim, failure: str | None) -> str | None:
        """None where any run would have failed here, which then costs this one no attempt."""
        if not self._attended:
            self.check_machine(claim)
        return None if self.defect else failure

    def close(self) -> None:
        if self._child:
            self._child.kill()

    def _fetch_files(self, claim: Claim) -> None:
        # The runs of a sweep mostly share their files.
        previous, self._blobs = self._blobs, {}
        for sha256 in claim.spec.files.values():
            self._keep_lease(claim)
            known = previous.get(sha256)
            self._blobs[sha256] = self._insist(self._source.blob, sha256) if known is None else known

    def _child_for(self, claim: Claim) -> Child:
        if claim.fingerprint != self._executor.offer().fingerprint:
            self._executor.reload_if_changed()
        return self._ready_child()

    def _ready_child(self) -> Child:
        if not (
            self._child
            and self._child.is_ready
            and self._child.fingerprint == self._executor.offer().fingerprint
        ):
            self.close()
            self._child = self._executor.spawn()
        return self._child

    def _execute(self, claim: Claim, child: Child) -> Answer:
        left, looked_at = claim.limit_seconds, time.monotonic()
        child.begin(self._task(claim))
        while (answer := child.wait(_POLL_SECONDS)) is None:
            self._keep_lease(claim)
            left -= min(time.monotonic() - looked_at, _FROZEN_SECONDS)
            looked_at = time.monotonic()
            if left < 0:
                child.kill()
                error = f"stopped after {claim.limit_seconds:g} s (MASKBENCH_RUN_LIMIT_SECONDS)"
                return self._out_of_time(claim, error)
        if answer.is_outdated:
            self._executor.retire(child)
            raise _AbandonedError
        return answer

    def _task(self, claim: Claim) -> Task:
        return Task(claim.spec, self._blobs, claim.require_sandbox)

    def _out_of_time(self, claim: Claim, error: str) -> Answer:
        return Answer(Outcome(result=Result.of(claim.spec, "timeout", error=error)))

    def _keep_lease(self, claim: Claim) -> None:
        if self._stopping.is_set():
            raise _AbandonedError
        if time.monotonic() - self._renewed_at < claim.heartbeat_seconds:
            return
        try:
            held = self._source.heartbeat(claim.lease)
        except AccessDeniedError:
            raise
        except Exception:
            # The queue may be back before the lease ends, and the result is refused if it is not.
            held = True
        self._renewed_at = time.monotonic()
        if not held:
            raise _AbandonedError

    def _report(self, claim: Claim, answer: Answer, child: Child) -> None:
        if answer.refusal and self._attended:
            raise (BadInputError if answer.is_bad_input else CannotRunError)(answer.refusal)
        outcome = answer.outcome
        if answer.is_bad_input and outcome is None:
            outcome = Outcome(result=Result.of(claim.spec, "build_failed", error=answer.refusal))
        if outcome is None:
            failure = self._counted(claim, answer.crash or answer.refusal)
            self._insist(self._source.release, claim.lease, failure)
            return
        self._insist(self._source.finish, claim.lease, outcome, child.fingerprint)

    def _insist(self, call: Callable[..., Value], *arguments: object) -> Value:
        """Outlasts a restart of the server or its database."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                return call(*arguments)
            except (BadInputError, AccessDeniedError):
                raise
            except Exception:
                if self._attended or time.monotonic() > deadline:
                    raise
                if self._stopping.wait(_RETRY_SECONDS):
                    raise _AbandonedError from None
