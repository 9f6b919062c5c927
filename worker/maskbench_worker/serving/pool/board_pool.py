"""A worker for one board. It takes runs only while the board can run them."""

import logging
import socket
import threading
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from maskbench_core.chips.boards import BoardCheck, BoardStatus, ProbeChoice, known_profiles
from maskbench_core.chips.profiles import Profile
from maskbench_core.errors import BadInputError
from maskbench_core.records.messages import Claim, Presence, RunSource
from maskbench_core.records.targets import BOARD_TARGETS
from maskbench_worker.serving.pool.executor import Child, Executor
from maskbench_worker.serving.pool.messages import Answer, Inspection, Task
from maskbench_worker.serving.pool.pool import Pool
from maskbench_worker.serving.pool.slot import Slot
from maskbench_worker.targets.board import health

_log = logging.getLogger(__name__)
_LOOK_LIMIT_SECONDS = 60
#: Between looks at a board that is idle, and at one that is not ready.
_IDLE_SECONDS, _WAITING_SECONDS = 10, 2
#: What a look at the board does not show, and so counts towards its quarantine.
_FAILURES = (None, "failing")


class _BoardSlot(Slot):
    def __init__(
        self,
        source: RunSource,
        executor: Executor,
        stopping: threading.Event,
        choice: ProbeChoice,
        warn: Callable[[str], None],
        *,
        attended: bool,
    ) -> None:
        super().__init__(source, executor, stopping, attended=attended)
        self.choice, self._warn = choice, warn
        self.candidates = known_profiles(choice)
        self.status = BoardStatus(
            probe=choice.probe, condition="missing", reason="it has not been looked at yet"
        )
        self.looked_at = 0.0

    def _inspect(self, *, is_check: bool = False) -> BoardStatus:
        child = self._ready_child()
        child.begin(Inspection(self.choice, self.candidates, is_check))
        answer = child.wait(_LOOK_LIMIT_SECONDS) or Answer(crash=child.kill() and "the probe does not answer")
        if answer.is_bad_input and not is_check:
            raise BadInputError(str(answer.refusal))
        reason = str(answer.refusal or answer.crash).partition("\n")[0][:2000]
        return answer.board or BoardStatus(probe=self.choice.probe, condition="unreachable", reason=reason)

    def check(self) -> str | None:
        """Why the board fails its self-test, or None."""
        reason = self._inspect(is_check=True).reason
        self.look()
        return reason and reason[:2000]

    def look(self) -> None:
        status = self._inspect()
        if status.condition == "ready":
            # Its queues are those of these profiles, so from now on another chip is a wrong one.
            self.candidates = [each for each in self.candidates if each.name in status.profiles]
        self.status = status.model_copy(update={"profiles": status.profiles or self.status.profiles})
        self.looked_at = time.monotonic()

    def _task(self, claim: Claim) -> Task:
        return Task(claim.spec, self._blobs, claim.require_sandbox, self.choice.probe)

    def _out_of_time(self, claim: Claim, error: str) -> Answer:
        """Code that hangs is stopped by its cycles, so this is no verdict on the code."""
        return Answer(refusal=error, is_board_error=True)

    def _report(self, claim: Claim, answer: Answer, child: Child) -> None:
        if not answer.is_board_error:
            if answer.outcome and answer.outcome.result.board:
                health.record_success(self.choice.probe)
                self.status = self.status.model_copy(update={"failures": 0})
                self.looked_at = time.monotonic()
            super()._report(claim, answer, child)
            return
        failure = str(answer.refusal)
        if answer.condition == "failing" and self._attended:
            # The profile that the user typed is as likely to be wrong as the board.
            self.status = self.status.model_copy(update={"condition": "failing", "reason": failure})
            self.looked_at = time.monotonic()
            self._insist(self._source.release, claim.lease, None)
            return
        self._warn(f"run {claim.lease.run_id} got no result: {failure}")
        if answer.condition in _FAILURES:
            health.record_failure(self.choice.probe, failure)
        self.look()
        self._insist(self._source.release, claim.lease, failure if self._uses_an_attempt(answer) else None)

    def _uses_an_attempt(self, answer: Answer) -> bool:
        """A run must be left for another board, yet one that upsets every board must end."""
        if answer.condition in _FAILURES:
            return self.status.condition != "quarantined"
        return answer.condition != "busy" and self.status.condition == "ready"


class BoardPool(Pool):
    def __init__(
        self,
        source: RunSource,
        executor: Executor,
        choice: ProbeChoice,
        *,
        name: str | None = None,
        attended: bool = False,
        warn: Callable[[str], None] = _log.warning,
    ) -> None:
        label = f"{(name or socket.gethostname())[:90]} {choice.probe}"
        super().__init__(source, executor, 1, name=label, attended=attended)
        self._slot = _BoardSlot(source, executor, self._stopping, choice, warn, attended=attended)
        self._warn = warn
        self._looking = threading.Lock()
        self._check_wanted = 0
        self._last_check: BoardCheck | None = None

    @property
    def status(self) -> BoardStatus:
        return self._slot.status

    def look(self, candidates: list[Profile] | None = None) -> BoardStatus:
        """Only while it has no run. From now on it serves those of `candidates` that its board fits."""
        with self._looking:
            if candidates is not None:
                self._slot.candidates = candidates
            self._slot.look()
        return self.status

    def presence(self) -> Presence:
        # Read in this order, so that no check is shown beside the state from before it.
        last_check = self._last_check
        worker, status = super().presence(), self.status.model_copy(update={"last_check": last_check})
        boards = status.profiles if status.condition == "ready" else []
        offer = worker.offer.model_copy(update={"targets": BOARD_TARGETS, "boards": boards})
        return worker.model_copy(update={"offer": offer, "board": status})

    def _new_slot(self) -> Slot:
        return self._slot

    def _announce(self) -> None:
        self._check_wanted = self._source.announce(self.presence())

    def _check_if_wanted(self) -> None:
        if (number := self._check_wanted) <= (self._last_check.number if self._last_check else 0):
            return
        with self._looking:
            failure = self._slot.check()
        self._last_check = BoardCheck(number=number, failure=failure, finished_at=datetime.now(UTC))
        _log.info("checked %s: %s", self.status.probe, failure or "the self-test passed")
        self._announce()

    def _can_work(self) -> bool:
        with self._outlasting_errors():
            self._check_if_wanted()
        before = self.status
        # A command that somebody waits for finds out from its runs.
        pause = _WAITING_SECONDS if before.condition != "ready" else None if self._attended else _IDLE_SECONDS
        if pause is not None and time.monotonic() - self._slot.looked_at > pause:
            with self._outlasting_errors():
                if self.look().condition != before.condition:
                    self._warn(self.status.reason or f"{before.probe} is ready")
                    self._announce()
        return self.status.condition == "ready"


def board_pools(
    source: RunSource, executor: Executor, probes: Sequence[ProbeChoice], name: str | None = None
) -> list[BoardPool]:
    """For a service, which outlasts a board that is not ready, and says so in its log."""
    pools = [BoardPool(source, executor, choice, name=name) for choice in probes]
    for pool in pools:
        if (status := pool.look()).condition == "ready":
            _log.info("%s is ready for %s", status.probe, ", ".join(status.profiles))
        else:
            _log.warning("%s", status.reason)
    return pools
