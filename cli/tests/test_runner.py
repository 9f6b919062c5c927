"""The checks of the loop that runs a job, on each way by which a command or the watcher reaches it."""

from dataclasses import replace

import pytest

from backend.tests.git.repositories import CONFIG, gadget
from backend.tests.servers import eventually
from backend.tests.support import OWN_CODE, drain, serving, specs, submit, variation, worker
from cli.tests.test_clients import client, service  # noqa: F401
from cli.tests.test_tracking import cli, repo  # noqa: F401
from maskbench import local_workers
from maskbench.client import Client
from maskbench.runners import measuring
from maskbench_backend.api.routes import jobs as job_routes
from maskbench_backend.runner import Runner
from maskbench_backend.services import jobs
from maskbench_backend.services.leases import RunQueue
from maskbench_backend.tracking import histories, projects, watcher
from maskbench_backend.tracking.models import NewProject
from maskbench_core.errors import CannotRunError
from maskbench_core.records import targets
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_worker.build import toolchain
from maskbench_worker.serving.remote.connection import ApiConnection, ServerAwayError

# ruff: noqa: F811

WARNING = "the code or firmware changed during this job"


def run(runner, config=OWN_CODE):
    return runner.run(parsed := parse_config(config), expand(parsed))


def with_a_warning(monkeypatch):
    real = jobs.get_job
    monkeypatch.setattr(
        jobs, "get_job", lambda *asked: real(*asked).model_copy(update={"warnings": [WARNING]})
    )


def test_a_reason_for_waiting_is_told_once(client, service):
    polls, notes = [], []

    def work_at_last(job):
        polls.append(job)
        if len(polls) == 3:
            drain(service)

    report = run(Runner(client, work_at_last, notes.append))
    assert [note.partition(":")[0] for note in notes] == ["waiting"]
    assert ([result.cycles for result in report.results], report.interrupted) == ([2001, 3001], False)
    assert polls[-1].status == "done"


def test_a_request_to_stop_cancels_the_rest(client):
    report = run(Runner(client, should_stop=lambda: True))
    assert (report.interrupted, client.job(report.job_id).counts.statuses) == (True, {"cancelled": 2})


def test_a_failure_while_waiting_cancels_the_job(client):
    def fail(job):
        raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        run(Runner(client, fail))
    assert client.job(1).status == "cancelled"


def test_a_submission_whose_answer_is_lost_makes_one_job(service, monkeypatch):
    real, lost = ApiConnection.request, []

    def lose_the_first(connection, method, path, *body, **options):
        answer = real(connection, method, path, *body, **options)
        if (method, path) == ("POST", "jobs") and not lost:
            lost.append(answer)
            raise ServerAwayError("the connection broke")
        return answer

    monkeypatch.setattr(ApiConnection, "request", lose_the_first)
    with serving(service) as api, Client(str(api.base_url)) as remote:
        report = run(Runner(remote, lambda job: drain(service)))
        assert (len(lost), [job.id for job in remote.jobs()]) == (1, [report.job_id])


@pytest.mark.parametrize(
    "other", [lambda runs: runs[:1], lambda runs: runs[::-1]], ids=["fewer", "reordered"]
)
def test_run_refuses_a_server_that_expands_the_config_otherwise(cli, service, monkeypatch, other):
    monkeypatch.setattr(
        job_routes, "expand", lambda config: replace(sweep := expand(config), runs=other(sweep.runs))
    )
    service.listeners.append(lambda: drain(service))
    with serving(service) as api:
        status, printed, said = cli("run", "and", "--variant", "isw", "--server", api.base_url)
    assert (status, printed) == (2, "")
    assert "--server: expands this config to other runs" in said


def test_compare_tells_of_a_jobs_warnings(cli, repo, monkeypatch):
    with_a_warning(monkeypatch)
    status, _, said = cli("compare", "HEAD", "--repo", repo.path)
    assert (status, said.count(WARNING)) == (0, 1)


def test_the_watcher_shows_and_logs_a_jobs_warnings(service, repo, monkeypatch, caplog):
    with_a_warning(monkeypatch)
    projects.register(service, NewProject(url=str(repo.path), name="app"))
    RunQueue(service).announce(worker())
    with watcher.Watcher(service).running():
        eventually(lambda: WARNING in (projects.get_project(service, "app").activity or ""))
        eventually(lambda: WARNING in caplog.text)
    assert jobs.get_job(service, 1).status == "cancelled"


def test_compare_takes_back_the_runs_of_a_worker_that_died(cli, repo, service, monkeypatch):
    monkeypatch.setattr(local_workers, "_EXPIRY_SECONDS", 0)
    orphan = submit(service, specs(1))
    assert RunQueue(variation(service, lease_seconds=0.001)).claim(worker())
    assert jobs.get_job(service, orphan).counts.running == 1
    assert cli("compare", "HEAD", "--repo", repo.path)[0] == 0
    assert jobs.get_job(service, orphan).counts.queued == 1


def test_a_worker_that_fails_as_it_stops_fails_a_comparison(service, monkeypatch):
    failures = [CannotRunError("the disk is full")]

    def leave(queue, worker_id):
        if failures:
            raise failures.pop()

    monkeypatch.setattr(RunQueue, "leave", leave)
    with pytest.raises(CannotRunError, match="the disk is full"), measuring(None, 1) as runner:
        run(runner, {"bench": {"family": "and", "variants": "isw", "shares": 2}})


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (CONFIG.replace("clang", "gcc"), "arm-none-eabi-gcc is not on PATH"),
        ('[[bench]]\nfamily = "a2b"\nshares = 2\ntarget = "rtl"', "the rtl target needs the package's extra"),
    ],
    ids=["compiler", "rtl"],
)
def test_a_commit_that_needs_a_missing_tool_queues_nothing(cli, repo, service, monkeypatch, config, cause):
    monkeypatch.setattr(toolchain, "_gcc", lambda path: None)
    monkeypatch.setattr(targets, "find_spec", lambda name: None)
    repo.commit("needs more", {"maskbench.toml": config})
    status, _, said = cli("compare", "HEAD", "--repo", repo.path)
    assert (status, f"could not be measured: {cause}" in said) == (3, True), said
    assert jobs.list_jobs(service).items == []


def test_a_project_is_judged_again_after_a_commit_that_needs_a_missing_tool(cli, repo, service, monkeypatch):
    monkeypatch.setattr(toolchain, "_gcc", lambda path: None)
    repo.commit("gcc", {"maskbench.toml": CONFIG.replace("clang", "gcc")})
    repo.commit("clang again", {"maskbench.toml": CONFIG})
    repo.commit("slower", {"src/my gadget.c": gadget(spins=20)})
    assert cli("project", "add", repo.path, "--name", "app")[0] == 0
    assert cli("project", "sync", "app")[0] == 3
    newest = histories.list_commits(service, "app", None, 1).items[0]
    assert (newest.subject, newest.verdict) == ("slower", "regression")
