"""`maskbench track`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from maskbench.commands.compare import AllowNoBaseline, ConfigFile, Repo, Workers, open_repository
from maskbench.commands.run import AsJson, Probes, Server
from maskbench.terminal import EXIT_CANNOT_RUN, EXIT_FINDING, print_json, print_line, say
from maskbench_core.errors import BadInputError

if TYPE_CHECKING:
    from maskbench.runners import Session
    from maskbench_backend.repositories.git import Repository
    from maskbench_backend.tracking.measurer import Measurer
    from maskbench_backend.tracking.models import Finding
    from maskbench_backend.tracking.walk import CommitReport


@dataclass(frozen=True)
class _Range:
    branch: str
    #: The branch's first parents, oldest first, and the part of them that was asked for.
    history: list[str]
    span: range


def _read_range(repository: "Repository", typed: str) -> _Range:
    start, dots, end = typed.strip().replace("...", "..").rpartition("..")
    tip = repository.resolve(end := end or "HEAD", "RANGE")
    chosen = repository.first_parents(tip, repository.resolve(start or "HEAD", "RANGE") if dots else None)
    if not chosen:
        raise BadInputError(f"{typed!r} holds no commit; write it as OLD..NEW", key="RANGE")
    # An older stretch of a branch belongs to that branch's history, and must not pass for a rewrite of it.
    branch = repository.branch_of(end) or repository.branch_of("HEAD") or "HEAD"
    history = repository.first_parents(tip if repository.branch_of(end) else repository.resolve("HEAD"))
    if tip not in history:
        branch, history = end, repository.first_parents(tip)
    stop = history.index(tip) + 1
    return _Range(branch, history, range(stop - len(chosen), stop))


def track(
    commits: Annotated[
        str, typer.Argument(metavar="RANGE", help="OLD..NEW, or one ref for all that leads to it.")
    ],
    repo: Repo = Path(),
    config: ConfigFile = None,
    bisect: Annotated[
        bool, typer.Option("--bisect", help="Only find the first bad commit, by halving.")
    ] = False,
    as_json: AsJson = False,
    allow_no_baseline: AllowNoBaseline = False,
    workers: Workers = None,
    server: Server = None,
    probes: Probes = None,
) -> None:
    """Judge each commit of a range against the one before it, along the first parents."""
    from maskbench.runners import measuring
    from maskbench_backend.tracking.measurer import Measurer, check_commit

    source, place = open_repository(repo, config)
    repository = source.repository
    wanted = _read_range(repository, commits)
    newest = repository.commit(wanted.history[wanted.span[-1]])
    check_commit(source, place, newest)
    with measuring(server, workers, probes) as session:
        measurer = Measurer(source, place, newest, session.runner, repository.root.name)
        if bisect:
            status = _bisect(measurer, wanted, as_json, allow_no_baseline)
        else:
            status = _track(session, measurer, wanted, place.label, as_json, allow_no_baseline)
    raise typer.Exit(status)


def _bisect(measurer: "Measurer", wanted: _Range, as_json: bool, allow_no_baseline: bool) -> int:
    from maskbench.views.verdict_report import commit_title, exit_status, print_comparison
    from maskbench_backend.tracking.bisection import bisect

    good, *rest = measurer.repository.commits(
        wanted.history[max(wanted.span.start - 1, 0) : wanted.span.stop]
    )
    if not rest:
        raise BadInputError("bisection needs two commits", key="RANGE")
    found = bisect(measurer, good, rest)
    if as_json:
        print_json(found.model_dump(mode="json"))
    else:
        print_comparison(found.comparison)
        first_bad = commit_title(found.first_bad) if found.first_bad else "none"
        print_line(
            f"first bad commit: {first_bad} ({found.steps} of {found.commits:,} commits looked at)", "bold"
        )
        for suspect in found.suspects:
            print_line(f"or {commit_title(suspect)}, which could not be judged", "yellow")
    return exit_status([found.comparison.verdict], allow_no_baseline)


def _track(
    session: "Session",
    measurer: "Measurer",
    wanted: _Range,
    config: str,
    as_json: bool,
    allow_no_baseline: bool,
) -> int:
    from maskbench_backend.tracking import findings, projects, recording, registrations
    from maskbench_backend.tracking.walk import walk

    span, repository = wanted.span, measurer.repository
    if (service := session.service) is None:
        lead_in = repository.commits(wanted.history[max(span.start - 1, 0) : span.start])
        steps = walk(measurer, lead_in, repository.commits(wanted.history[span.start : span.stop]))
        reports = show_reports(session, (step.report for step in steps), as_json)
        return finish_reports(reports, None, as_json, allow_no_baseline)
    with service.database.write() as connection:
        project = projects.ensure_project(connection, str(repository.root), wanted.branch, config)
        service = registrations.while_registered(service, registrations.registration_of(connection, project))
    recording.follow_history(service, project, wanted.history)
    reports = show_reports(
        session, recording.track(service, project, measurer, wanted.history, span), as_json
    )
    stored = [findings.reported(service, project, report) for report in reports]
    name = projects.get_project(service, project).name
    say(f"recorded as the project {name!r}; `maskbench findings list` has the findings' ids")
    return finish_reports(reports, stored, as_json, allow_no_baseline)


def show_reports(
    session: "Session", reports: Iterable["CommitReport"], quietly: bool
) -> list["CommitReport"]:
    """Prints each commit that changed something as soon as it is judged."""
    from maskbench.views.verdict_report import commit_title, finding_text, style_of, words

    shown = []
    for report in reports:
        shown.append(report)
        if not quietly and (report.verdict != "unchanged" or report.loosened):
            print_line(f"{words(report.verdict):<16}{commit_title(report.commit)}", style_of(report.verdict))
            details = [finding_text(each) for each in report.findings] or filter(None, [report.reason])
            for line in "\n".join(
                [*details, *(f"loosened: {each}" for each in report.loosened)]
            ).splitlines():
                print_line(f"    {line}")
        session.check_interruption()
    return shown


def finish_reports(
    reports: Sequence["CommitReport"],
    stored: Sequence[Sequence["Finding"]] | None,
    as_json: bool,
    allow_no_baseline: bool,
) -> int:
    """A finding that was accepted fails nothing. Nor do the commits that lead up to the first baseline."""
    from maskbench.views.verdict_report import words

    if as_json:
        listed = [report.model_dump(mode="json") for report in reports]
        for entry, own in zip(listed, stored or (), strict=False):
            entry["findings"] = [each.model_dump(mode="json", exclude={"commit"}) for each in own]
        print_json(listed)
    counts = Counter(words(report.verdict) for report in reports)
    raised = sum(len(report.findings) for report in reports)
    accepted = sum(each.accepted_reason is not None for own in stored or () for each in own)
    verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count in counts.most_common())
    say(f"commits: {len(reports):,} ({verdicts}); findings: {raised:,}, of which {accepted:,} accepted")
    if raised > accepted or (reports[-1].verdict == "failing" and not accepted):
        return EXIT_FINDING
    compared = list(dropwhile(lambda report: report.is_opening, reports))
    lacks_baseline = not compared or any(report.verdict == "no_baseline" for report in compared)
    return EXIT_CANNOT_RUN if lacks_baseline and not allow_no_baseline else 0
