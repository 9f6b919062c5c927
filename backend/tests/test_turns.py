"""How jobs share the workers."""

from collections import Counter

import pytest

from backend.tests.support import FINGERPRINT, OWN_CODE, drain, outcome, specs, submit, worker
from maskbench_backend.runner import Runner
from maskbench_backend.services.job_queue import StoreQueue
from maskbench_backend.services.leases import RunQueue
from maskbench_backend.store import tables
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import Sweep


def finish(service, claim, seconds=0):
    """As if its run had taken that long."""
    with service.database.write() as connection:
        for table, *times in ((tables.queue, "started_at"), (tables.jobs, "created_at", "turn_at")):
            connection.execute(table.update().values({name: table.c[name] - seconds for name in times}))
    assert RunQueue(service).finish(claim.lease, outcome(claim.spec), FINGERPRINT)
    return claim.spec.variant


def work(service, count):
    """On one slot. Gives the variant of each run."""
    return [finish(service, RunQueue(service).claim(worker())) for _ in range(count)]


def test_a_nearly_finished_sweep_takes_turns_with_newer_jobs(service):
    submit(service, specs(23, variant="old"))
    work(service, 20)
    submit(service, specs(30, variant="new"))
    submit(service, specs(2, variant="small"))
    assert work(service, 10) == ["old", "new", "small"] * 2 + ["old"] + ["new"] * 3


def test_a_higher_priority_goes_first_and_a_lower_one_last(service):
    submit(service, specs(2, variant="idle"), priority=-1)
    submit(service, specs(3, variant="usual"))
    submit(service, specs(4, variant="urgent"), priority=1)
    queue = RunQueue(service)
    order = [queue.claim(worker()).spec.variant for _ in range(9)]
    assert order == ["urgent"] * 4 + ["usual"] * 3 + ["idle"] * 2


def test_a_free_slot_goes_to_the_job_that_has_the_fewest(service):
    submit(service, specs(20, variant="slow"))
    submit(service, specs(20, variant="quick"))
    queue = RunQueue(service)
    held = [queue.claim(worker()) for _ in range(4)]
    assert Counter(claim.spec.variant for claim in held) == {"slow": 2, "quick": 2}
    finish(service, next(claim for claim in held if claim.spec.variant == "quick"))
    assert work(service, 5) == ["quick"] * 5


def test_long_and_short_runs_get_the_same_time_on_one_slot(service):
    submit(service, specs(20, variant="long"))
    submit(service, specs(40, variant="short"))
    lengths, seconds = {"long": 6000, "short": 500}, Counter()
    for _ in range(26):
        claim = RunQueue(service).claim(worker())
        seconds[claim.spec.variant] += lengths[claim.spec.variant]
        finish(service, claim, lengths[claim.spec.variant])
    assert abs(seconds["long"] - seconds["short"]) <= sum(lengths.values())


def test_a_reused_run_costs_no_turn(service):
    submit(service, specs(9, variant="known"))
    drain(service)
    submit(service, specs(10, variant="known"))
    submit(service, specs(10, variant="other"))
    assert work(service, 2) == ["known", "other"]


def test_runs_for_other_workers_neither_block_a_job_nor_count_against_it(service):
    submit(service, specs(3, variant="stranded", toolchain="gcc"), priority=5)
    submit(service, [*specs(3, variant="mixed"), *specs(1, variant="mixed", target="board")])
    submit(service, specs(3, variant="plain"))
    assert RunQueue(service).claim(worker(targets=["board"], boards=["stm32l4r5"]))
    assert work(service, 6) == ["mixed", "plain"] * 3


@pytest.mark.parametrize("size", [2, 3], ids=["as much as the worker manages", "more"])
def test_a_project_gets_its_share_under_a_steady_stream_of_jobs(service, size):
    served = []

    def work_meanwhile(job):
        submit(service, specs(size, variant=f"stream-{len(served)}"))
        served.extend(work(service, 2))
        assert len(served) <= 20

    Runner(StoreQueue(service), work_meanwhile).run(
        parse_config(OWN_CODE), Sweep("p", specs(4, variant="p"), {})
    )
    assert served.count("p") == 4


def test_a_job_waits_for_one_run_of_a_project_at_most(service):
    served = []

    def work_meanwhile(job):
        if job.counts.finished == 5 and "person" not in served:
            submit(service, specs(3, variant="person"))
        if not job.has_ended:
            served.extend(work(service, 1))

    Runner(StoreQueue(service), work_meanwhile).run(
        parse_config(OWN_CODE), Sweep("p", specs(9, variant="p"), {})
    )
    assert served[5:] == ["p", "person"] * 3 + ["p"]
