import hashlib
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from backend.tests.support import FINGERPRINT, drain, outcome, spec, specs, submit, variation, worker
from maskbench_backend.errors import ConflictError
from maskbench_backend.models import ResultFilter
from maskbench_backend.services import health, jobs, results, runs, submission, workers
from maskbench_backend.services.leases import RunQueue
from maskbench_backend.store import tables
from maskbench_core.records.messages import UnconfinedError
from maskbench_core.records.specs import OwnCode
from maskbench_core.records.targets import RTL

OWN = OwnCode(function="f", sources=["f.c"])


def stored(service, job_id):
    return results.list_results(service, ResultFilter(job=[job_id])).items


def waiting(service, job_id):
    return [(group.runs, group.reason) for group in jobs.get_job(service, job_id).waiting]


def test_a_job_goes_from_queued_to_done_and_unsupported_runs_need_no_worker(service):
    job_id = submit(service, [spec(shares=2), spec(shares=99, unsupported="too many"), spec(shares=3)])
    job = jobs.get_job(service, job_id)
    assert (job.status, job.counts.queued, job.counts.statuses) == ("queued", 2, {"unsupported": 1})

    queue = RunQueue(service)
    claim = queue.claim(worker())
    job = jobs.get_job(service, job_id)
    assert (job.status, job.counts.queued, job.counts.running) == ("running", 1, 1)

    drain(service)
    assert queue.finish(claim.lease, outcome(claim.spec), FINGERPRINT)
    assert jobs.get_job(service, job_id).status == "done"
    assert [(r.cycles, r.error) for r in stored(service, job_id)] == [
        (2001, None),
        (None, "too many"),
        (3001, None),
    ]


def test_a_job_of_only_unsupported_runs_is_done_at_once(service):
    assert jobs.get_job(service, submit(service, [spec(unsupported="no")])).status == "done"


def test_racing_workers_get_each_run_once(service):
    job_ids = [submit(service, specs(20, shares=shares)) for shares in (2, 3)]
    with ThreadPoolExecutor(6) as threads:
        claims = [claim for own in threads.map(drain, [service] * 6) for claim in own]
    assert sorted(claim.lease.run_id for claim in claims) == list(range(1, 41))
    assert [jobs.get_job(service, job_id).status for job_id in job_ids] == ["done", "done"]


def test_cancelling_while_workers_finish_leaves_one_result_a_run(service):
    job_id = submit(service, specs(60))
    queue = RunQueue(service)

    def work():
        while claim := queue.claim(worker()):
            if claim.spec.seed == 20:
                submission.cancel(service, job_id)
            queue.finish(claim.lease, outcome(claim.spec), FINGERPRINT)

    with ThreadPoolExecutor(4) as threads:
        for future in [threads.submit(work) for _ in range(4)]:
            future.result()
    assert [result.seed for result in stored(service, job_id)] == list(range(60))
    assert jobs.get_job(service, job_id).status == "cancelled"


def test_an_expired_lease_passes_to_another_worker_and_the_first_cannot_finish(service):
    job_id = submit(service, [spec()])
    queue = RunQueue(service)
    frozen = RunQueue(variation(service, lease_seconds=0.001)).claim(worker())
    assert queue.claim(worker()) is None
    time.sleep(0.01)
    queue.expire()
    second = queue.claim(worker())
    assert not queue.heartbeat(frozen.lease)
    assert not queue.finish(frozen.lease, outcome(frozen.spec, cycles=1), FINGERPRINT)
    assert queue.finish(second.lease, outcome(second.spec, cycles=2), FINGERPRINT)
    assert not queue.finish(second.lease, outcome(second.spec, cycles=3), FINGERPRINT)
    assert [result.cycles for result in stored(service, job_id)] == [2]
    assert runs.get_log(service, 1) == "attempt 1 on bench-pc: the worker stopped answering\nbuilt\n"


def test_a_heartbeat_keeps_the_lease(service):
    submit(service, [spec()])
    claim = RunQueue(variation(service, lease_seconds=0.001)).claim(worker())
    queue = RunQueue(service)
    assert queue.heartbeat(claim.lease)
    time.sleep(0.01)
    queue.expire()
    assert runs.get_run(service, 1).state == "running"


def test_only_failures_count_towards_the_cap(service):
    job_id = submit(service, [spec()])
    queue = RunQueue(variation(service, max_attempts=2))
    for failure in (None, "killed", None, None, "killed again\nwith details"):
        queue.release(queue.claim(worker()).lease, failure)
    [result] = stored(service, job_id)
    assert (result.status, result.error) == ("lost", "given up after 2 attempts: killed again")
    assert jobs.get_job(service, job_id).status == "failed"
    assert "with details" in runs.get_log(service, 1)


@pytest.mark.parametrize("leaves", [False, True])
def test_a_failed_run_is_left_to_another_worker_while_there_is_one(service, leaves):
    submit(service, [spec()])
    queue, failing, other = RunQueue(service), worker(), worker()
    for each in (failing, worker(toolchains={}, default_toolchain=None, targets=["rtl"])):
        queue.announce(each)
    queue.release(queue.claim(failing).lease, "killed")
    queue.announce(other)
    queue.release(queue.claim(failing).lease, "killed again")
    queue.expire()
    assert queue.claim(failing) is None
    if leaves:
        queue.leave(other.id)
        queue.expire()
    assert queue.claim(failing if leaves else other).lease.run_id == 1


def test_runs_that_wait_with_no_worker_at_all_degrade_the_health(service):
    def problems():
        return health.health(service, token_required=False).problems

    assert problems() == []
    submit(service, [spec()])
    assert problems() == ["runs are waiting, and no worker is connected"]
    RunQueue(service).announce(worker())
    assert problems() == []


def test_runs_go_to_workers_that_offer_what_they_need_and_say_why_they_wait(service):
    job_id = submit(service, [spec(toolchain="gcc"), spec(target="board"), spec(target="rtl"), spec()])
    assert "no worker is connected" in waiting(service, job_id)[0][1]
    RunQueue(service).announce(worker())
    assert sorted(waiting(service, job_id)) == [
        (1, "no worker offers a board with profile stm32l4r5"),
        (1, "no worker offers the emulator target and the gcc toolchain"),
        (1, f"no worker offers the rtl target; on one of them, {RTL.how_to_install}"),
    ]
    assert "gcc" in runs.get_run(service, 1).waiting

    def served(**offer):
        return [claim.lease.run_id for claim in drain(service, by=worker(**offer))]

    assert served() == [4]
    assert served(targets=["board"], boards=["stm32f407"]) == []
    assert served(targets=["board"], boards=["stm32l4r5"]) == [2]
    assert served(toolchains={"gcc": "12"}) == [1]


def test_a_worker_with_other_code_gets_no_run_and_cannot_report_one(service):
    job_id = submit(service, [spec()])
    queue, outdated = RunQueue(service), worker(fingerprint="yesterday")
    queue.announce(outdated)
    assert queue.claim(outdated) is None
    assert "no worker has the job's code and firmware" in waiting(service, job_id)[0][1]
    assert [listed.current for listed in workers.list_workers(service)] == [False]

    claim = queue.claim(worker())
    with pytest.raises(ConflictError, match="other code or firmware"):
        queue.finish(claim.lease, outcome(claim.spec), "yesterday")
    with pytest.raises(ConflictError, match=r"result\.shares"):
        queue.finish(claim.lease, outcome(spec(shares=5)), FINGERPRINT)
    assert stored(service, job_id) == []


def test_the_servers_own_worker_carries_on_after_an_edit_and_the_job_says_so(service):
    job_id = submit(service, [spec()])
    queue = RunQueue(service, local=True)
    claim = queue.claim(worker(fingerprint="edited"))
    queue.finish(claim.lease, outcome(claim.spec), "edited")
    assert stored(service, job_id)[0].fingerprint == "edited"
    assert "1 of its results come from another version" in jobs.get_job(service, job_id).warnings[0]
    submit(service, [spec()])
    assert len(drain(service)) == 1


def test_retry_moves_waiting_runs_to_an_upgraded_server(service):
    job_id = submit(service, [spec()])
    submission.retry(variation(service, fingerprint="upgraded"), job_id)
    assert len(drain(service, by=worker(fingerprint="upgraded"))) == 1
    assert jobs.get_job(service, job_id).warnings == []


def test_cancel_keeps_finished_results_and_retry_repeats_only_the_rest(service):
    job_id = submit(service, [*specs(4), spec(unsupported="no")])
    queue = RunQueue(service)
    good, bad, running = (queue.claim(worker()) for _ in range(3))
    queue.finish(good.lease, outcome(good.spec), FINGERPRINT)
    queue.finish(bad.lease, outcome(bad.spec, "fault"), FINGERPRINT)
    submission.cancel(service, job_id)
    assert not queue.heartbeat(running.lease)
    assert [r.status for r in stored(service, job_id)] == [
        "ok",
        "fault",
        "cancelled",
        "cancelled",
        "unsupported",
    ]

    submission.retry(service, job_id)
    assert jobs.get_job(service, job_id).finished_at is None
    assert not queue.finish(running.lease, outcome(running.spec), FINGERPRINT)
    assert [claim.spec.seed for claim in drain(service)] == [1, 2, 3]
    submission.cancel(service, job_id)
    assert jobs.get_job(service, job_id).status == "done"
    with pytest.raises(ConflictError, match="no failed or cancelled run"):
        submission.retry(service, job_id)


def test_an_identical_run_is_reused_and_marked(service):
    submit(service, [spec()])
    drain(service)
    job_id = submit(service, [spec(), spec(toolchain="clang")])
    assert drain(service) == []
    assert [(r.cycles, r.reused, r.reused_from) for r in stored(service, job_id)] == [(2001, True, 1)] * 2
    assert jobs.get_job(service, job_id).counts.reused == 2
    assert runs.get_artifact(service, 2, "firmware.elf") == runs.get_artifact(service, 1, "firmware.elf")


def test_a_result_with_a_first_version_key_stays_whole_and_is_not_reused(service):
    first = submit(service, [spec()])
    drain(service)
    (before,) = stored(service, first)
    parts = [spec().digest(), FINGERPRINT, [before.toolchain, before.toolchain_version]]
    with service.database.write() as connection:
        key = hashlib.sha256(json.dumps(parts).encode()).hexdigest()
        connection.execute(tables.runs.update().values(reuse_key=key))

    submit(service, [spec()])

    assert len(drain(service)) == 1
    assert stored(service, first) == [before]


def test_nothing_is_reused_across_any_difference(service):
    on_board = worker(targets=["board"], boards=["stm32l4r5"])
    submit(service, [spec(), spec(seed=7), spec(target="board")])
    drain(service, lambda run: outcome(run, "timeout" if run.seed == 7 else "ok"))
    drain(service, by=on_board)

    def is_executed(run, by=None, through=service, **options):
        submit(through, [run], **options)
        return len(drain(service, lambda run: outcome(run, "fault"), by)) == 1

    assert not is_executed(spec())
    assert is_executed(spec(), force=True)
    assert is_executed(spec(seed=7))
    assert is_executed(spec(files={"f.c": "0" * 64}))
    assert is_executed(spec(), worker(toolchains={"clang": "23"}))
    assert is_executed(spec(), worker(toolchains={"gcc": "22", "clang": "22"}, default_toolchain="gcc"))
    assert is_executed(spec(), worker(fingerprint="new"), variation(service, fingerprint="new"))
    assert is_executed(spec(target="board"), on_board)


def test_a_lost_result_is_never_reused(service):
    lost = submit(service, [spec(seed=0), spec(seed=1)])
    queue = RunQueue(variation(service, max_attempts=1))
    queue.release(queue.claim(worker()).lease, "the disk is full")
    drain(service, lambda run: outcome(run, "lost"))
    assert [result.status for result in stored(service, lost)] == ["lost", "lost"]
    submit(service, [spec(seed=0), spec(seed=1)])
    assert len(drain(service)) == 2


def test_a_worker_that_cannot_get_work_shows_in_the_jobs_that_it_would_serve(service):
    job_id, for_gcc = submit(service, specs(2)), submit(service, [spec(toolchain="gcc")])
    queue = RunQueue(service)
    for name in "edcba":
        queue.announce(cut_off := worker().model_copy(update={"name": name, "trouble": "no broker"}))
    reason = "workers a, b, c and 2 more cannot get work: no broker"
    assert (waiting(service, job_id), jobs.get_job(service, job_id).warnings) == ([(2, reason)], [])
    assert runs.get_run(service, 1).waiting == reason

    queue.announce(cut_off.model_copy(update={"trouble": None}))
    warning = "workers b, c, d and 1 more cannot get work: no broker"
    assert (waiting(service, job_id), jobs.get_job(service, job_id).warnings) == ([], [warning])
    assert jobs.get_job(service, for_gcc).warnings == []
    drain(service)
    assert jobs.get_job(service, job_id).warnings == []


def test_a_reserved_job_is_its_workers_alone_until_that_worker_is_gone(service):
    owner, own_queue, queue = worker(), RunQueue(service, local=True, private=True), RunQueue(service)
    own_queue.announce(owner)
    other_job = submit(service, [spec(variant="other")])
    own_queue.job_id = submit(service, specs(2), reserved_for=owner.id)
    assert own_queue.claim(owner).spec.variant == "tuned"
    assert "no worker is connected" in waiting(service, other_job)[0][1]
    queue.expire()
    assert [claim.spec.variant for claim in drain(service)] == ["other"]
    own_queue.leave(owner.id)
    queue.expire()
    assert [claim.spec.seed for claim in drain(service)] == [1]


@pytest.mark.parametrize("require_token", [False, True])
def test_every_server_gives_users_code_only_to_a_sandbox(service, require_token):
    server = variation(service, require_token=require_token)
    queue = RunQueue(server)
    submit(server, [spec(own_code=OWN)])
    assert queue.claim(worker(sandbox=False)) is None
    assert queue.claim(worker()).require_sandbox

    queue.announce(worker(sandbox=False))
    with pytest.raises(UnconfinedError, match="bubblewrap or Landlock"):
        submit(server, [spec(own_code=OWN)])
    assert len(jobs.list_jobs(service).items) == 1
    submit(variation(server, allow_unsandboxed=True), [spec(own_code=OWN)])
    assert not queue.claim(worker(sandbox=False)).require_sandbox


def test_a_result_that_may_have_been_built_unconfined_serves_no_confined_run(service):
    queue, own = RunQueue(service), spec(own_code=OWN)
    for server in (variation(service, allow_unsandboxed=True), service):
        submit(server, [own])
        assert queue.finish(queue.claim(worker()).lease, outcome(own), FINGERPRINT)

    submit(service, [own])
    assert queue.claim(worker()) is None


def test_a_log_is_stored_whatever_it_holds(service):
    submit(service, [spec()])
    drain(
        service,
        lambda run: outcome(run, "fault", error="\0").model_copy(update={"log": "\0" + "x" * 10**6 + "end"}),
    )
    log = runs.get_log(service, 1)
    assert (log[0], log[-3:]) == ("\ufffd", "end")
    assert "characters left out" in log
    assert runs.get_run(service, 1).result.error == "\0"
