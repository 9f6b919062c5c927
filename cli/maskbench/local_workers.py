"""The workers of a command that runs its own jobs: a pool for the emulator, and one for each board."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from maskbench.probes import attached_probe, board_profiles
from maskbench_backend.errors import MissingToolError
from maskbench_backend.services.context import Service
from maskbench_backend.services.leases import RunQueue
from maskbench_backend.services.submission import give_up_board
from maskbench_core.chips.boards import BoardError, ProbeChoice
from maskbench_core.errors import CannotRunError
from maskbench_core.records.specs import RunSpec
from maskbench_core.sweeps.calibration import is_calibration
from maskbench_core.sweeps.expansion import Sweep
from maskbench_worker.build.toolchain import select_toolchain
from maskbench_worker.serving.pool.board_pool import BoardPool
from maskbench_worker.serving.pool.executor import Executor
from maskbench_worker.serving.pool.pool import Pool

_EXPIRY_SECONDS = 5


def _require_tools(specs: Sequence[RunSpec]) -> None:
    try:
        for target in {spec.runs_on for spec in specs}:
            target.require_installed()
        for toolchain in {spec.toolchain for spec in specs if spec.toolchain}:
            select_toolchain(toolchain)
    except CannotRunError as error:
        raise MissingToolError(str(error)) from None


class LocalWorkers(ExitStack):
    """They take the runs of one job at a time, and nobody else's."""

    def __init__(
        self,
        service: Service,
        executor: Executor,
        slots: int,
        probes: Sequence[ProbeChoice],
        on_note: Callable[[str], None],
    ) -> None:
        super().__init__()
        self._source = RunQueue(service, local=True, private=True)
        self._emulator = Pool(self._source, executor, slots, attended=True)
        self._boards = [
            BoardPool(self._source, executor, each, attended=True, warn=on_note) for each in probes
        ]
        self._service, self._on_note = service, on_note
        self._needed: list[str] = []
        self._expired_at = time.monotonic()
        self.id = self._emulator.id
        self._source.announce(self._emulator.presence())
        # Last on the way out, since a worker may fail as it stops.
        self.push(self._raise_their_error)
        self.callback(self._source.leave, self.id)

    def prepare(self, sweep: Sweep) -> None:
        """Raises, before anything is queued, unless each run has its tools, and its board if it needs one."""
        _require_tools([spec for spec in sweep.runs if not spec.unsupported])
        profiles = board_profiles(sweep)
        self._needed = [profile.name for profile in profiles]
        if profiles and not self._boards:
            attached_probe(may_flash_it=False)
        statuses = [pool.look(profiles) for pool in self._boards if profiles]
        if reasons := list(self._unserved(["ready"]).values()):
            raise BoardError(reasons[0])
        if len(profiles) == 1 and is_calibration(sweep.name, profiles[0].name):
            # It keeps to one board, so no other may pass for a stand-in if that one fails.
            self._boards = [next(pool for pool in self._boards if pool.status.condition == "ready")]
            statuses = [self._boards[0].status]
        for status in statuses:
            self._on_note(status.reason or f"flashing {status.chip} through {status.probe}")

    def tend(self, job_id: int) -> None:
        self._raise_their_error()
        if self._source.job_id != job_id:
            has_started, self._source.job_id = self._source.job_id is not None, job_id
            for pool in (self._emulator, *self._boards):
                pool.wake() if has_started else self.enter_context(pool)
        # Nobody waits for a board to be mended. Another process may borrow one between two runs, though.
        for profile, reason in self._unserved(["ready", "busy"]).items():
            give_up_board(self._service, job_id, profile, reason)
        if time.monotonic() - self._expired_at > _EXPIRY_SECONDS:
            # While this process was suspended, a server may have taken some runs and died with them.
            self._source.expire()
            self._expired_at = time.monotonic()

    def _raise_their_error(self, earlier: type[BaseException] | None = None, *_: object) -> None:
        for pool in (self._emulator, *self._boards):
            if pool.error and not earlier:
                raise pool.error

    def _unserved(self, usable: Sequence[str]) -> dict[str, str]:
        """The reason, by profile."""
        statuses = [pool.status for pool in self._boards]
        reasons = "; ".join(each.reason for each in statuses if each.reason)
        return {
            name: reasons or f"no probe leads to a board with the profile {name}"
            for name in self._needed
            if not any(name in each.profiles and each.condition in usable for each in statuses)
        }
