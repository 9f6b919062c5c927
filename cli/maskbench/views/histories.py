"""The verdicts on a range of commits."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import dropwhile

from maskbench.terminal import EXIT_CANNOT_RUN, EXIT_FINDING, print_json, print_line, say
from maskbench.views.verdict_report import commit_title, finding_text, print_comparison, style_of, words
from maskbench_backend.runner import Runner
from maskbench_backend.tracking.bisection import Bisection
from maskbench_backend.tracking.models import Finding
from maskbench_backend.tracking.walk import CommitReport


def print_bisection(found: Bisection) -> None:
    print_comparison(found.comparison)
    first_bad = commit_title(found.first_bad) if found.first_bad else "none"
    print_line(
        f"first bad commit: {first_bad} ({found.steps} of {found.commits:,} commits looked at)", "bold"
    )
    for suspect in found.suspects:
        print_line(f"or {commit_title(suspect)}, which could not be judged", "yellow")


def show_reports(runner: Runner, reports: Iterable[CommitReport], quietly: bool) -> list[CommitReport]:
    """Prints each commit that changed something as soon as it is judged."""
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
        runner.check_interruption()
    return shown


def finish_reports(
    reports: Sequence[CommitReport],
    stored: Sequence[Sequence[Finding]] | None,
    as_json: bool,
    allow_no_baseline: bool,
) -> int:
    """A finding that was accepted fails nothing. Nor do the commits that lead up to the first baseline."""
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
    if reports[-1].verdict == "unknown":
        return EXIT_CANNOT_RUN
    compared = list(dropwhile(lambda report: report.is_opening, reports))
    lacks_baseline = not compared or any(report.verdict == "no_baseline" for report in compared)
    return EXIT_CANNOT_RUN if lacks_baseline and not allow_no_baseline else 0
