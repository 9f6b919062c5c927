"""`maskbench track`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from maskbench.options import AllowNoBaseline, AsJson, ConfigFile, Probes, Repo, Server, Workers
from maskbench.revisions import CommitRange, open_repository, read_range
from maskbench.runners import measuring
from maskbench.terminal import print_as
from maskbench.views.histories import finish_reports, print_bisection, show_reports
from maskbench.views.verdict_report import exit_status
from maskbench_backend.runner import Runner
from maskbench_backend.tracking.bisection import bisect
from maskbench_backend.tracking.measurer import Measurer, check_commit
from maskbench_backend.tracking.models import Finding
from maskbench_backend.tracking.walk import CommitReport, walk
from maskbench_core.errors import BadInputError


def command(
    commits: Annotated[str, Argument(metavar="RANGE", help="OLD..NEW, or one ref for all that leads to it.")],
    repo: Repo = Path(),
    config: ConfigFile = None,
    bisect: Annotated[bool, Option("--bisect", help="Only find the first bad commit, by halving.")] = False,
    as_json: AsJson = False,
    allow_no_baseline: AllowNoBaseline = False,
    workers: Workers = None,
    server: Server = None,
    probes: Probes = None,
) -> None:
    source, place = open_repository(repo, config)
    repository = source.repository
    wanted = read_range(repository, commits)
    newest = repository.commit(wanted.history[wanted.span[-1]])
    check_commit(source, place, newest)
    with measuring(server, workers, probes) as runner:
        measurer = Measurer(source, place, newest, runner, repository.root.name)
        if bisect:
            status = _bisect(measurer, wanted, as_json, allow_no_baseline)
        else:
            reports, stored = _judge(runner, measurer, wanted, place.label, as_json)
            status = finish_reports(reports, stored, as_json, allow_no_baseline)
    raise Exit(status)


def _bisect(measurer: Measurer, wanted: CommitRange, as_json: bool, allow_no_baseline: bool) -> int:
    good, *rest = measurer.repository.commits(
        wanted.history[max(wanted.span.start - 1, 0) : wanted.span.stop]
    )
    if not rest:
        raise BadInputError("bisection needs two commits", key="RANGE")
    found = bisect(measurer, good, rest)
    print_as(as_json, found, print_bisection)
    return exit_status([found.comparison.verdict], allow_no_baseline)


def _judge(
    runner: Runner, measurer: Measurer, wanted: CommitRange, config: str, quietly: bool
) -> tuple[list[CommitReport], list[list[Finding]] | None]:
    """With the stored findings, unless a server runs the sweeps: then nothing is recorded."""
    if runner.workers:
        from maskbench.recording import record_range  # the store loads while the engine does

        return record_range(runner, measurer, wanted, config, quietly)
    span, commits = wanted.span, measurer.repository.commits
    lead_in = commits(wanted.history[max(span.start - 1, 0) : span.start])
    steps = walk(measurer, lead_in, commits(wanted.history[span.start : span.stop]))
    return show_reports(runner, (step.report for step in steps), quietly), None
