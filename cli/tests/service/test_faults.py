"""Real servers, workers and firmware, under crashes."""

import signal
from contextlib import suppress

import psutil

from backend.tests.servers import eventually, free_port
from cli.tests.service.processes import is_gone
from cli.tests.service.workloads import counting, endless_after
from maskbench.client import Client
from maskbench.jobs import run_job
from maskbench_core.config import parse_config
from maskbench_core.results import Result

STEPS = 1_000_000
#: Short leases, and a cap that no innocent run reaches.
IMPATIENT = {"MASKBENCH_LEASE_SECONDS": "2", "MASKBENCH_MAX_ATTEMPTS": "30"}


def measured(results):
    return [result.model_dump(include=set(Result.model_fields)) for result in results]


def assert_undisturbed(client, job_id, config):
    job = client.wait(job_id)
    results = list(client.results(job=job_id))
    assert (job.status, job.counts.statuses) == ("done", {"ok": job.counts.total})
    assert measured(results) == measured(run_job(parse_config(config)).results)
    assert len({result.cycles for result in results}) > len(results) * 0.9
    assert max(run.attempts for run in client.runs(job_id)) > 1


def await_progress(client, job_id, finished):
    def has_come():
        job = client.job(job_id)
        assert not job.has_ended, "the job ended before all the faults were made"
        return job.counts.finished >= finished and job.counts.running

    eventually(has_come)


def test_no_crash_of_any_part_loses_or_doubles_a_result(lab, postgres, redis, full_sweep):
    count, rounds = (200, 4) if full_sweep else (50, 1)
    config = counting(count, STEPS)
    lab.environment |= IMPATIENT | {"MASKBENCH_BROKER_URL": redis.url}
    port, database = free_port(), postgres.url
    servers, workers, frozen = [], {}, []

    def start_server():
        servers.append(lab.start("serve", "--port", port, MASKBENCH_DATABASE_URL=database))

    def start_worker():
        name = f"worker {len(workers)}"
        workers[name] = lab.start("worker", "--server", servers[-1].url, "--slots", 1, "--name", name)

    def busy_worker():
        def find():
            listed = [workers[worker.name] for worker in client.workers() if worker.running]
            return [worker for worker in listed if worker.popen.poll() is None and worker not in frozen]

        return eventually(find)[0]

    def kill_worker():
        busy_worker().kill()
        start_worker()

    def kill_executor():
        for process in busy_worker().executors():
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def freeze_worker():
        frozen.append(busy_worker())
        frozen[-1].popen.send_signal(signal.SIGSTOP)

    def thaw_worker():
        name = next(name for name, worker in workers.items() if worker is frozen[-1])
        eventually(lambda: not any(worker.running for worker in client.workers() if worker.name == name))
        frozen.pop().popen.send_signal(signal.SIGCONT)

    def restart_api():
        servers[-1].kill()
        start_server()

    def restart(server):
        return lambda: (server.crash(), server.start())

    start_server()
    start_worker()
    start_worker()
    for worker in workers.values():
        worker.wait_for("through the broker")
    faults = [
        kill_executor,
        freeze_worker,
        restart(postgres),
        restart(redis),
        thaw_worker,
        restart_api,
        kill_worker,
    ]
    with Client(servers[-1].url) as client:
        job = client.submit(config)
        for number, fault in enumerate(faults * rounds):
            await_progress(client, job.id, 1 + number * count * 6 // (10 * len(faults) * rounds))
            fault()
        assert_undisturbed(client, job.id, config)
        assert len(list(client.results())) == count
    assert sum(worker.popen.poll() is None for worker in workers.values()) == 2
    assert not [server.log for server in servers if "Traceback" in server.log]


def test_killing_the_embedded_server_loses_and_doubles_nothing(lab, full_sweep):
    count, kills = (200, 6) if full_sweep else (16, 2)
    config = counting(count, STEPS)
    lab.environment |= IMPATIENT
    arguments = ("serve", "--port", free_port(), "--workers", 2)
    server = lab.start(*arguments)
    with Client(server.url) as client:
        job = client.submit(config)
        for kill in range(kills):
            await_progress(client, job.id, 2 + kill * count // (2 * kills))
            orphans = server.descendants()
            server.kill()
            server = lab.start(*arguments)
            eventually(lambda orphans=orphans: all(map(is_gone, orphans)), 30)
        assert_undisturbed(client, job.id, config)


def test_a_run_that_takes_the_embedded_server_down_is_lost_after_the_cap(lab):
    lab.environment |= IMPATIENT | {"MASKBENCH_MAX_ATTEMPTS": "2"}
    arguments = ("serve", "--port", free_port(), "--workers", 1)
    server = lab.start(*arguments)
    with Client(server.url) as client:
        job = client.submit(endless_after(1))
        for attempt in (1, 2):
            eventually(lambda attempt=attempt: client.run(2).attempts == attempt)
            server.kill()
            server = lab.start(*arguments)
        assert client.wait(job.id).counts.statuses == {"ok": 1, "lost": 1}
        assert client.run(2).result.error == "given up after 2 attempts: the worker stopped answering"


def test_a_celery_worker_stops_a_cancelled_run_and_gives_up_on_one_that_kills_it(lab, redis):
    lab.environment |= {"MASKBENCH_BROKER_URL": redis.url, "MASKBENCH_MAX_ATTEMPTS": "2"}
    server = lab.start("serve", "--port", 0)
    with Client(server.url) as client:
        job = client.submit(endless_after(1))
        assert "no worker is connected" in job.waiting[0].reason
        worker = lab.start("worker", "--server", server.url, "--slots", 1)

        def executor_of_attempt(attempt):
            eventually(lambda: (run := client.run(2)).state == "running" and run.attempts == attempt)
            return eventually(lambda: [each for each in worker.executors() if each.status() == "running"])[0]

        emulator = executor_of_attempt(1)
        client.cancel(job.id)
        eventually(lambda: is_gone(emulator), 30)

        client.retry(job.id)
        emulator = executor_of_attempt(1)
        worker.popen.terminate()
        assert worker.popen.wait(60) == 0
        assert (is_gone(emulator), client.run(2).attempts, client.workers()) == (True, 0, [])

        worker = lab.start("worker", "--server", server.url, "--slots", 1)
        for attempt in (1, 2):
            executor_of_attempt(attempt).kill()
        assert client.wait(job.id).counts.statuses == {"ok": 1, "lost": 1}
        assert "killed by signal 9" in client.run(2).result.error
