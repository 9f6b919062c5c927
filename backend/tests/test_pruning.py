"""Pruning, and what it means for reuse."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event, func, select, text

from backend.tests.servers import eventually
from backend.tests.support import FINGERPRINT, OWN_CODE, SOURCE, drain, outcome, spec, submit, worker
from maskbench_backend.errors import NotFoundError
from maskbench_backend.models import ResultFilter
from maskbench_backend.services import jobs, pruning, results, runs, submission, transfer
from maskbench_backend.services.leases import RunQueue
from maskbench_backend.store import tables
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand

ELF = outcome(spec()).artifacts["firmware.elf"]


def everything(service):
    return results.list_results(service, ResultFilter()).items


def resubmit(service):
    """The run that the new one was reused from, or None. Either way it must have its artifacts."""
    submit(service, [spec()])
    drain(service)
    newest = everything(service)[-1]
    assert runs.get_artifact(service, newest.run_id, "firmware.elf") == ELF
    return newest.reused_from


def prune_run(service, run_id):
    """Deletes its rows and nothing else, as the pruning of every release does."""
    with service.database.write() as connection:
        connection.execute(tables.artifacts.delete().where(tables.artifacts.c.run_id == run_id))


def test_pruning_takes_only_old_artifacts_that_no_newer_run_shares(service):
    config = parse_config(OWN_CODE)
    sweep = expand(config)
    submission.submit(service, submission.Submission(config, sweep))
    drain(service, lambda run: outcome(run, artifacts={"shared": b"same", "own": bytes([run.shares]) * 9000}))
    with service.database.write() as connection:
        month_ago = tables.results.c.finished_at - 30 * 86400
        connection.execute(
            tables.results.update().where(tables.results.c.run_id == 1).values(finished_at=month_ago)
        )
    before = everything(service)

    planned = pruning.prune(service.database, 29, dry_run=True)
    assert runs.get_artifact(service, 1, "own") == b"\2" * 9000
    assert pruning.prune(service.database, 31).artifacts == 0
    assert pruning.prune(service.database, 29) == planned
    assert planned.artifacts == 2
    assert 0 < planned.freed_bytes < 9000
    with pytest.raises(NotFoundError, match="pruned"):
        runs.get_artifact(service, 1, "own")
    assert runs.get_artifact(service, 2, "shared") == b"same"
    assert runs.get_input(service, *sweep.blobs) == SOURCE
    assert (everything(service), jobs.get_config(service, 1)) == (before, config)
    with service.database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(tables.blobs)) == 4


def test_a_pruned_run_is_executed_again_and_then_reused_again(service):
    assert [resubmit(service), resubmit(service)] == [None, 1]
    assert pruning.prune(service.database, 0).artifacts == 2
    assert [resubmit(service), resubmit(service)] == [None, 3]


def test_a_copy_without_artifacts_is_no_source_either(service):
    """The release made such copies of pruned runs."""
    assert [resubmit(service), resubmit(service)] == [None, 1]
    prune_run(service, 2)
    assert resubmit(service) == 1
    prune_run(service, 1)
    assert resubmit(service) is None


def test_the_newest_run_that_is_whole_is_the_one_reused(service):
    resubmit(service)
    submit(service, [spec()], force=True)
    drain(service)
    prune_run(service, 2)
    assert resubmit(service) == 1


def test_an_imported_run_is_reused_only_if_it_came_whole(service, new_service, tmp_path):
    for is_pruned, reused_from in ((True, None), (False, 3)):
        source = new_service("sqlite")
        resubmit(source)
        if is_pruned:
            prune_run(source, 1)
        transfer.export_store(source.database, tmp_path / "store.gz")
        transfer.import_store(service.database, tmp_path / "store.gz")
        assert resubmit(service) == reused_from


def test_a_run_that_is_pruned_once_it_was_chosen_for_reuse_is_executed(service, monkeypatch):
    resubmit(service)
    holding = RunQueue._holding

    def prune_first(*arguments):
        monkeypatch.undo()
        assert pruning.prune(service.database, 0).artifacts == 1
        return holding(*arguments)

    monkeypatch.setattr(RunQueue, "_holding", prune_first)
    assert resubmit(service) is None


@pytest.mark.parametrize("force", [False, True], ids=["reused", "executed"])
@pytest.mark.parametrize("after", ["DELETE FROM artifacts", "DELETE FROM blobs"])
def test_a_run_that_ends_in_the_middle_of_pruning_keeps_its_artifacts(new_service, force, after):
    """Only PostgreSQL lets two transactions write at once."""
    service = new_service("postgresql")
    resubmit(service)
    submit(service, [spec()], force=force)
    ending = []

    def end_run():
        queue = RunQueue(service)
        if claim := queue.claim(worker()):
            assert queue.finish(claim.lease, outcome(claim.spec), FINGERPRINT)

    def is_blocked():
        with service.database.read() as connection:
            return connection.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))

    with ThreadPoolExecutor(1) as threads:

        @event.listens_for(service.database.engine, "after_cursor_execute")
        def interrupt(_connection, _cursor, statement, *_):
            if statement.startswith(after):
                ending.append(threads.submit(end_run))
                eventually(lambda: ending[0].done() or is_blocked())

        assert pruning.prune(service.database, 0).artifacts == 1
        ending[0].result()
    assert runs.get_artifact(service, 2, "firmware.elf") == ELF
