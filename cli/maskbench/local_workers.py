"""The workers of a command that runs its own jobs: a pool for the emulator, and one for each board."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from maskbench_core.chips.boards import BoardError, ProbeChoice, probe_choices
from maskbench_core.chips.profiles import Profile, load_profile, parse_profile
from maskbench_core.errors import BadInputError
from maskbench_core.sweeps.expansion import Sweep
from maskbench_worker.serving.pool.board_pool import BoardPool
from maskbench_worker.serving.pool.executor import Executor
from maskbench_worker.serving.pool.pool import Pool

if TYPE_CHECKING:
    from maskbench_backend.services.context import Service


def board_profiles(sweep: Sweep) -> list[Profile]:
    """Of the runs that need a board."""
    files = {
        spec.profile: spec.profile_file and (sweep.blobs[spec.files[spec.profile_file]], spec.profile_file)
        for spec in sweep.runs
        if spec.target == "board" and not spec.unsupported
    }
    return [parse_profile(*file) if file else load_profile(name) for name, file in files.items()]


def own_probes(typed: list[str] | None, server: str | None) -> list[ProbeChoice]:
    if server is not None and typed:
        raise BadInputError(
            "a server's runs go to its workers' probes; give it to `maskbench worker`", key="--probe"
        )
    return [] if server is not None else probe_choices(typed)


def attached_probe(may_flash_it: bool) -> ProbeChoice:
    """Where none was named: the only one, if the user has asked for a board in so many words."""
    from maskbench_worker.targets.board.probes import NO_PROBE, attached_probes

    ids = [probe.unique_id for probe in attached_probes()]
    if not ids:
        raise BoardError(NO_PROBE, "missing")
    if len(ids) > 1 or not may_flash_it:
        choices = " or ".join(f"--probe {each}" for each in ids)
        raise BoardError(f"a run overwrites the board's flash, so say which board with {choices}", "missing")
    return ProbeChoice(ids[0])


class LocalWorkers(ExitStack):
    """They take the runs of one job at a time, and nobody else's."""

    def __init__(
        self,
        service: "Service",
        executor: Executor,
        slots: int,
        probes: Sequence[ProbeChoice],
        on_note: Callable[[str], None],
    ) -> None:
        from maskbench_backend.services.leases import RunQueue

        super().__init__()
        self._source = RunQueue(service, local=True, private=True)
        self._emulator = Pool(self._source, executor, slots, attended=True)
        self._boards = [
            BoardPool(self._source, executor, each, attended=True, warn=on_note) for each in probes
        ]
        self._service, self._on_note = service, on_note
        self._needed: list[str] = []
        self._has_started = False
        self.id = self._emulator.id
        self._source.announce(self._emulator.presence())
        self.callback(self._source.leave, self.id)

    def prepare(self, sweep: Sweep) -> None:
        """Raises BoardError, before anything is queued, unless each run that needs a board has one."""
        profiles = board_profiles(sweep)
        self._needed = [profile.name for profile in profiles]
        if profiles and not self._boards:
            attached_probe(may_flash_it=False)
        statuses = [pool.look(profiles) for pool in self._boards if profiles]
        if reasons := list(self._unserved(["ready"]).values()):
            raise BoardError(reasons[0])
        for status in statuses:
            self._on_note(status.reason or f"flashing {status.chip} through {status.probe}")

    def take(self, job_id: int) -> None:
        self._source.job_id = job_id
        for pool in (self._emulator, *self._boards):
            pool.wake() if self._has_started else self.enter_context(pool)
        self._has_started = True

    @property
    def job_id(self) -> int | None:
        return self._source.job_id

    @property
    def error(self) -> Exception | None:
        return next((pool.error for pool in (self._emulator, *self._boards) if pool.error), None)

    def give_up_on_lost_boards(self) -> None:
        """Nobody waits for a board to be mended. Another process may borrow one between two runs, though."""
        from maskbench_backend.services.submission import give_up_board

        for profile, reason in self._unserved(["ready", "busy"]).items():
            if self.job_id is not None:
                give_up_board(self._service, self.job_id, profile, reason)

    def _unserved(self, usable: Sequence[str]) -> dict[str, str]:
        """The reason, by profile."""
        statuses = [pool.status for pool in self._boards]
        reasons = "; ".join(each.reason for each in statuses if each.reason)
        return {
            name: reasons or f"no probe leads to a board with the profile {name}"
            for name in self._needed
            if not any(name in each.profiles and each.condition in usable for each in statuses)
        }
