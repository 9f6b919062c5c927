"""Judges commits into the local store."""

from maskbench.revisions import CommitRange
from maskbench.terminal import say
from maskbench.views.histories import show_reports
from maskbench_backend.runner import Runner
from maskbench_backend.services.context import Service
from maskbench_backend.services.job_queue import StoreQueue
from maskbench_backend.tracking import backlog, findings, projects, recording, refs, registrations, watcher
from maskbench_backend.tracking.measurer import Measurer
from maskbench_backend.tracking.models import Finding
from maskbench_backend.tracking.walk import CommitReport

#: The commits' reports, and beside each its findings as they are stored.
Recorded = tuple[list[CommitReport], list[list[Finding]]]


def _store_of(runner: Runner) -> Service:
    assert isinstance(runner.queue, StoreQueue)
    return runner.queue.service


def record_range(
    runner: Runner, measurer: Measurer, wanted: CommitRange, config: str, quietly: bool
) -> Recorded:
    service = _store_of(runner)
    with service.database.write() as connection:
        project = projects.ensure_project(connection, str(measurer.repository.root), wanted.branch, config)
        service = registrations.while_registered(service, registrations.registration_of(connection, project))
    refs.record_refs(service, project, measurer.repository.refs())
    recording.follow_history(service, project, wanted.history)
    judged = recording.track(service, project, measurer, wanted.history, wanted.span)
    reports = show_reports(runner, judged, quietly)
    stored = [findings.reported(service, project, report) for report in reports]
    name = projects.get_project(service, project).name
    say(f"recorded as the project {name!r}; `maskbench findings list` has the findings' ids")
    return reports, stored


def sync_project(runner: Runner, named: str, again: str | None) -> Recorded:
    service = _store_of(runner)
    if again is not None:
        backlog.measure_again(service, named, again)
    reports = show_reports(runner, watcher.sync(service, named, runner), quietly=False)
    project = projects.get_project(service, named).id
    return reports, [findings.reported(service, project, report) for report in reports]
