"""A command's own pool, over an engine that misbehaves on request."""

import json
import os
import shutil
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest

from backend.tests.servers import eventually
from cli.tests.service.processes import is_gone
from cli.tests.service.running import run_job
from maskbench.wiring import open_service
from maskbench_backend.services import jobs, runs, submission
from maskbench_core.errors import CannotRunError
from maskbench_core.sweeps.config import parse_config
from maskbench_worker import fingerprint

ENGINE = "cli.tests.service.fake_engine"
RUN_JOB = f"""
import json, sys
from cli.tests.service.running import run_job
from maskbench_core.sweeps.config import parse_config
report = run_job(parse_config(json.loads(sys.argv[1])), workers=1, engine="{ENGINE}")
heavy = [name for name in ("fastapi", "celery", "alembic", "httpx", "numpy") if name in sys.modules]
print(json.dumps([report.interrupted, [result.status for result in report.results], heavy]))
"""


@pytest.fixture(autouse=True)
def _engine(request, lab, monkeypatch):
    lab.environment |= {"PYTHONPATH": str(request.config.rootpath), "HANG_REPORT": str(lab.folder / "hang")}
    for name in ("PYTHONPATH", "HANG_REPORT", "MASKBENCH_HOME"):
        monkeypatch.setenv(name, lab.environment[name])


def sweep(*functions):
    benches = [
        {"function": name, "sources": "f.c", "shares": 2, "seed": seed} for seed, name in enumerate(functions)
    ]
    return {"bench": benches, "files": {"f.c": "AAAA"}}


def run(*functions, **options):
    return run_job(parse_config(sweep(*functions)), **{"workers": 1, "engine": ENGINE} | options)


def hanging(lab):
    """Waits for the run to hang, and gives a check that nothing of it is left."""
    report = lab.folder / "hang"
    eventually(lambda: report.exists() and report.read_text().endswith("\n"))
    folder, *pids = report.read_text().split()
    processes = [psutil.Process(int(pid)) for pid in pids if psutil.pid_exists(int(pid))]
    return lambda: all(map(is_gone, processes)) and not Path(folder).exists()


def test_results_come_in_sweep_order_from_processes_that_are_kept():
    progress = []
    report = run(
        *["ok"] * 12, workers=2, on_job=lambda job: progress.append((job.counts.finished, job.counts.total))
    )
    assert [(result.seed, result.code_bytes) for result in report.results] == [
        (seed, 3) for seed in range(12)
    ]
    assert len({result.cycles for result in report.results}) <= 2
    assert (progress[-1], report.interrupted) == ((12, 12), False)
    assert not run("ok").results[0].reused
    assert [child for child in psutil.Process().children() if "nursery" in " ".join(child.cmdline())] == []


def test_a_run_that_kills_its_process_is_lost_after_the_cap_and_stops_no_other():
    report = run("segfault", "bug", "ok")
    assert [result.status for result in report.results] == ["lost", "lost", "ok"]
    assert report.results[0].error.startswith(
        "given up after 5 attempts: the process was killed by signal 11"
    )
    assert report.results[1].error == "given up after 5 attempts: KeyError: 'oops'"
    with open_service() as service:
        assert runs.get_log(service, 2).count("Traceback") == 5


def test_a_process_that_has_grown_is_replaced():
    first, grown, after = (result.cycles for result in run("ok", "hoard", "ok").results)
    assert first == grown != after


def test_what_cannot_run_ends_the_job_with_its_reason():
    with pytest.raises(CannotRunError, match="no probe is attached"):
        run("ok", "no_probe", "ok")
    with open_service() as service:
        assert jobs.get_job(service, 1).counts.statuses == {"ok": 1, "cancelled": 2}
    with pytest.raises(CannotRunError, match="cannot start: ModuleNotFoundError"):
        run("ok", engine="missing")


def test_the_time_limit_stops_native_code_and_compilers(lab, monkeypatch):
    monkeypatch.setenv("MASKBENCH_RUN_LIMIT_SECONDS", "2")
    assert [result.status for result in run("hang", "ok").results] == ["timeout", "ok"]
    assert hanging(lab)()


@pytest.mark.full
def test_time_for_which_the_worker_was_frozen_is_not_the_runs(lab):
    command = lab.launch(
        sys.executable, "-c", RUN_JOB, json.dumps(sweep("wait")), MASKBENCH_RUN_LIMIT_SECONDS="4"
    )
    eventually((report := lab.folder / "hang").exists)
    command.popen.send_signal(signal.SIGSTOP)
    time.sleep(4.1)
    command.popen.send_signal(signal.SIGCONT)
    time.sleep(0.3)
    report.unlink()

    assert (command.popen.wait(60), json.loads(command.log)[1]) == (0, ["ok"])


@pytest.mark.parametrize("how", ["ctrl-c", "sigterm", "cancel"])
def test_stopping_keeps_finished_results_and_leaves_no_process(lab, how):
    with open_service() as service:
        command = lab.launch(sys.executable, "-c", RUN_JOB, json.dumps(sweep("ok", "hang", "ok")))
        is_clean, descendants = hanging(lab), command.descendants()
        if how == "cancel":
            submission.cancel(service, 1)
        else:
            os.killpg(command.popen.pid, signal.SIGINT if how == "ctrl-c" else signal.SIGTERM)
        assert command.popen.wait(60) == 0
    assert json.loads(command.log) == [True, ["ok", "cancelled", "cancelled"], []]
    eventually(lambda: is_clean() and all(map(is_gone, descendants)), 10)


def test_killing_the_command_leaves_no_process(lab):
    command = lab.launch(sys.executable, "-c", RUN_JOB, json.dumps(sweep("hang")))
    is_clean, descendants = hanging(lab), command.descendants()
    assert len(descendants) == 4
    command.kill()
    eventually(lambda: is_clean() and all(map(is_gone, descendants)), 30)


def test_the_fingerprint_follows_the_firmware_and_not_where_it_lies(tmp_path, monkeypatch):
    copy = shutil.copytree(
        fingerprint.firmware_dir(), tmp_path / "firmware", ignore=shutil.ignore_patterns("tests")
    )
    original = fingerprint.fingerprint()
    monkeypatch.setattr(fingerprint, "firmware_dir", lambda: copy)
    (copy / "NOTES.md").write_text("no effect")
    assert fingerprint.fingerprint() == original
    header = copy / "runtime" / "mailbox.h"
    contents = header.read_bytes()
    header.write_bytes(contents + b"\n")
    assert fingerprint.fingerprint() != original
    header.write_bytes(contents)
    assert fingerprint.fingerprint() == original
    header.rename(header.with_name("other.h"))
    assert fingerprint.fingerprint() != original
