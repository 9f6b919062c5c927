"""One long job on PostgreSQL and Celery, under every kind of fault, for a test and a benchmark.

No worker is ever started again. The API server is, at once, as Compose's `restart` would.
"""

import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Self

import psutil

from backend.tests.servers import Postgres, Redis, eventually, free_port
from cli.tests.service.processes import Lab, Process
from cli.tests.service.running import run_job
from cli.tests.service.workloads import counting, endless
from maskbench.client import Client
from maskbench_core.records.results import Result
from maskbench_core.sweeps.config import parse_config

_STEPS = 300_000
_STEADY_WORKERS = 2
#: The faults are spread over this much of the job, since it goes on during them.
_DISTURBED_PART = 0.8
_PATIENCE_SECONDS = 120


@dataclass
class Tally:
    runs: int
    results: int
    duplicates: int
    #: Runs without an `ok` result.
    lost: int
    #: Results that differ from those of an undisturbed job.
    wrong: int
    faults: Counter[str] = field(default_factory=Counter)
    #: The faults that found no run under way.
    missed_faults: int = 0
    repeated_runs: int = 0
    surviving_workers: int = 0
    working_at_the_end: int = 0
    seconds: float = 0

    @classmethod
    def of(cls, expected: Sequence[Result], found: Sequence[Result]) -> Self:
        fields = set(Result.model_fields)
        truth = {result.seed: result.model_dump(include=fields) for result in expected}
        good = [result for result in found if result.status == "ok"]
        return cls(
            runs=len(expected),
            results=len(found),
            duplicates=len(found) - len({result.seed for result in found}),
            lost=len(truth.keys() - {result.seed for result in good}),
            wrong=sum(result.model_dump(include=fields) != truth.get(result.seed) for result in good),
        )

    def mistakes(self) -> list[str]:
        counts = {
            "duplicates": self.duplicates,
            "lost": self.lost,
            "wrong": self.wrong,
            "faults that were not in mid-run": self.missed_faults,
            "workers that no longer take work": self.surviving_workers - self.working_at_the_end,
        }
        miscount = [f"{self.results} results of {self.runs} runs"] * (self.results != self.runs)
        return [*miscount, *(f"{name}: {count}" for name, count in counts.items() if count)]


@dataclass(frozen=True)
class _Victim:
    """A worker, and the run that it is in the middle of."""

    name: str
    worker: Process
    executor: psutil.Process
    run_id: int


class Campaign:
    def __init__(self, lab: Lab, postgres: Postgres, redis: Redis, doomed_workers: int) -> None:
        self._lab, self._postgres, self._redis = lab, postgres, redis
        lab.environment["MASKBENCH_BROKER_URL"] = redis.url
        self._port = free_port()
        self._servers = [self._start_server()]
        url = self._servers[0].url
        self._doomed = doomed_workers
        self._workers = {
            name: lab.start("worker", "--server", url, "--slots", 1, "--name", name)
            for name in (f"worker {number}" for number in range(_STEADY_WORKERS + doomed_workers))
        }
        for worker in self._workers.values():
            worker.wait_for("through the broker")
        self._client = Client(url)
        self._job_id = 0

    def run(self, count: int, rounds: int) -> Tally:
        config = counting(count, _STEPS)
        expected = run_job(parse_config(config)).results
        faults = [*self._faults().items()] * rounds
        faults += [("worker killed, and not replaced", self._kill_worker)] * self._doomed
        struck = []
        with self._client as client:
            started = time.monotonic()
            self._job_id = client.submit(config).id
            for number, (name, fault) in enumerate(faults):
                self._await_results(1 + int(number * count * _DISTURBED_PART / len(faults)))
                with self._in_mid_run() as victim:
                    struck.append((name, victim.run_id, datetime.now(UTC)))
                    fault(victim)
            self._await_results(count)
            seconds = time.monotonic() - started
            results = {result.run_id: result for result in client.results()}
            tally = Tally.of(expected, list(client.results()))
            tally.seconds = seconds
            tally.faults = Counter(name for name, _, _ in struck)
            tally.missed_faults = sum(results[run_id].finished_at < moment for _, run_id, moment in struck)
            tally.repeated_runs = sum(run.attempts > 1 for run in client.runs(self._job_id))
            tally.surviving_workers = len(self._workers)
            tally.working_at_the_end = self._count_working()
        if crashed := [server.log for server in self._servers if "Traceback" in server.log]:
            raise RuntimeError(crashed[0])
        return tally

    def _faults(self) -> dict[str, Callable[[_Victim], None]]:
        return {
            "process of a run killed": lambda victim: victim.executor.kill(),
            "Redis stopped until the run had ended": self._stop_redis_for_the_run,
            "parent of a worker's processes killed": self._kill_nursery,
            "PostgreSQL crashed and restarted": lambda _: _restart(self._postgres),
            "worker frozen until its lease had expired": self._freeze_worker,
            "Redis crashed and restarted": lambda _: _restart(self._redis),
            "PostgreSQL frozen for 3 s": self._freeze_postgres,
            "Redis flushed": lambda _: self._redis.command("FLUSHALL"),
            "Redis frozen until the server had noticed": self._freeze_redis,
            "API server killed and restarted": self._restart_api,
        }

    def _start_server(self) -> Process:
        return self._lab.start("serve", "--port", self._port, MASKBENCH_DATABASE_URL=self._postgres.url)

    def _await_results(self, count: int) -> None:
        def finished() -> int:
            time.sleep(0.1)
            return self._client.job(self._job_id).counts.finished

        while (before := finished()) < count:
            eventually(lambda: finished() > before, _PATIENCE_SECONDS)

    def _running(self) -> dict[str, int]:
        """The id of each busy worker's run, by the worker's name."""
        listed = self._client.workers()
        return {each.name: each.running[0] for each in listed if each.running and each.name in self._workers}

    @contextmanager
    def _in_mid_run(self) -> Iterator[_Victim]:
        """Pauses every worker's emulator, so that no run, however short, ends before the fault is made."""
        paused: dict[str, psutil.Process] = {}

        def find() -> _Victim | None:
            if self._client.job(self._job_id).has_ended:
                raise RuntimeError("the job ended before all the faults were made")
            for name, worker in self._workers.items():
                with suppress(psutil.NoSuchProcess):
                    for executor in worker.executors():
                        executor.suspend()
                        paused[name] = executor
            before = self._running()
            # A run whose result was already on its way is gone by now.
            time.sleep(0.3)
            for name, run_id in sorted(before.items() & self._running().items(), key=lambda each: -each[1]):
                if name in paused and paused[name].is_running():
                    return _Victim(name, self._workers[name], paused[name], run_id)
            return None

        try:
            victim = eventually(find, _PATIENCE_SECONDS)
            assert victim
            yield victim
        finally:
            for executor in paused.values():
                with suppress(psutil.NoSuchProcess):
                    executor.resume()

    def _kill_nursery(self, victim: _Victim) -> None:
        psutil.Process(victim.executor.ppid()).kill()

    def _kill_worker(self, victim: _Victim) -> None:
        self._workers.pop(victim.name).kill()

    def _freeze_worker(self, victim: _Victim) -> None:
        victim.worker.popen.send_signal(signal.SIGSTOP)
        # Its emulator goes on, so that it wakes with a result that is too late.
        victim.executor.resume()
        eventually(lambda: victim.name not in self._running(), _PATIENCE_SECONDS)
        victim.worker.popen.send_signal(signal.SIGCONT)

    def _stop_redis_for_the_run(self, victim: _Victim) -> None:
        self._redis.crash()
        victim.executor.resume()
        eventually(lambda: self._running().get(victim.name) != victim.run_id, _PATIENCE_SECONDS)
        victim.worker.wait_for("cannot get work")
        self._redis.start()

    def _freeze_redis(self, victim: _Victim) -> None:
        with self._redis.frozen():
            victim.executor.resume()
            eventually(lambda: "the server cannot use the broker" in self._client.health().problems)

    def _freeze_postgres(self, victim: _Victim) -> None:
        with self._postgres.frozen():
            victim.executor.resume()
            time.sleep(3)

    def _restart_api(self, _: _Victim) -> None:
        self._servers[-1].kill()
        self._servers.append(self._start_server())
        self._servers[-1].wait_for("serving on")

    def _count_working(self) -> int:
        """Each has one slot, so as many endless runs occupy them all."""
        job = self._client.submit(endless(len(self._workers)))
        with suppress(TimeoutError):
            eventually(lambda: len(self._running()) == len(self._workers))
        working = len(self._running())
        self._client.cancel(job.id)
        return working


def _restart(server: Postgres | Redis) -> None:
    server.crash()
    server.start()
