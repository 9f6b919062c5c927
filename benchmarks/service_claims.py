"""How the time of a claim grows with the queue, on both databases."""

import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from sqlalchemy import text

from backend.tests.servers import Postgres
from benchmarks.report import figure
from maskbench_backend.services import submission
from maskbench_backend.services.context import Service
from maskbench_backend.services.leases import RunQueue
from maskbench_backend.settings import Settings
from maskbench_backend.store.database import Database
from maskbench_core.analyses.profiling import Listing, RunProfile
from maskbench_core.records.messages import Offer, Presence
from maskbench_core.records.specs import RunSpec
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import Sweep

CLAIMS = 100
CONFIG = parse_config({"bench": {"family": "a2b"}})
RUN = RunSpec(family="a2b", variant="tuned", shares=2, order=1, profile="stm32l4r5", rng="trng")
OFFER = Offer(fingerprint="bench", toolchains={"clang": "1"}, sandbox=True)
WORKER = Presence(id="0" * 32, name="bench", slots=1, offer=OFFER)
#: Each job's number of runs, and the toolchain that they ask for. The worker has no GCC.
Jobs = Sequence[tuple[int, str | None]]
SMALL: Jobs = [(200, None)]
LARGE: dict[str, Jobs] = {
    "5 jobs of 20,000 runs": [(20_000, None)] * 5,
    "the same, 4 for another worker": [*[(20_000, "gcc")] * 4, (20_000, None)],
    "1,000 jobs of 100 runs": [(100, None)] * 1000,
}


def _no_listing(elf: bytes, profile: RunProfile) -> Listing:
    raise NotImplementedError


@contextmanager
def _filled(url: str, jobs: Jobs) -> Iterator[Service]:
    with closing(Database.open(url)) as database:
        service = Service(database, Settings(max_attempts=100), lambda: "bench", _no_listing)
        for count, toolchain in jobs:
            sweep = Sweep("bench", [RUN.model_copy(update={"toolchain": toolchain})] * count, {})
            submission.submit(service, submission.Submission(CONFIG, sweep))
        yield service


def _claim_milliseconds(service: Service) -> float:
    queue, started = RunQueue(service), time.perf_counter()
    claim = queue.claim(WORKER)
    milliseconds = 1000 * (time.perf_counter() - started)
    if claim is None:
        raise RuntimeError("the queue gave no run")
    queue.release(claim.lease, "it is only a benchmark")
    return milliseconds


def _medians(small: Service, large: Service) -> tuple[float, float]:
    """Of claims by turns, so that a busy machine slows both."""
    pairs = [(_claim_milliseconds(small), _claim_milliseconds(large)) for _ in range(CLAIMS)]
    return statistics.median(each for each, _ in pairs), statistics.median(each for _, each in pairs)


def _measure(name: str, small: Service, large: Service) -> None:
    """Before and after the planner has statistics, whichever is worse."""
    before = _medians(small, large)
    with large.database.write() as connection:
        connection.execute(text("ANALYZE"))
    few, many = max(before, _medians(small, large), key=lambda pair: pair[1] / pair[0])
    figure(name, many / few, "x", at_most=3, beside=f"{many:.1f} ms, and {few:.1f} ms among 200 runs")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:

        def new_file() -> str:
            return f"sqlite:///{tempfile.mkdtemp(dir=folder)}/store.db"

        for label, new_url in (("SQLite", new_file), ("PostgreSQL", postgres.new_schema)):
            for name, jobs in LARGE.items():
                with _filled(new_url(), SMALL) as small, _filled(new_url(), jobs) as large:
                    _measure(f"{label}: a claim, {name}", small, large)


if __name__ == "__main__":
    main()
