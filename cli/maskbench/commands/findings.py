"""`maskbench findings`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from maskbench.commands.jobs import AsJson, Server, print_records, print_rows, shown_time
from maskbench.terminal import print_json, print_line
from maskbench_core.errors import BadInputError

if TYPE_CHECKING:
    from maskbench_backend.tracking.models import Finding

app = typer.Typer(help="List the findings of tracked commits, and decide on them.", no_args_is_help=True)

Ids = Annotated[list[str], typer.Argument(metavar="FINDING...", help="Ids, as `findings list` shows them.")]


def _state(finding: "Finding") -> str:
    is_fixed = finding.state == "fixed" and finding.fixed_by
    return f"fixed by {str(finding.fixed_by)[:10]}" if is_fixed else finding.state


def _show(findings: list["Finding"], as_json: bool) -> None:
    from maskbench.views.verdict_report import finding_text

    if as_json:
        print_records(findings)
        return
    rows = [
        (
            *(each.id, each.project_name, str(each.commit.sha)[:10]),
            _state(each),
            finding_text(each).partition("\n")[0]
            + (f" (accepted: {each.accepted_reason})" if each.accepted_reason else ""),
        )
        for each in findings
    ]
    print_rows(("id", "project", "commit", "state", "finding"), rows, "There are no such findings.")


@app.command("list")
def list_findings(
    project: Annotated[str | None, typer.Option(help="Only this project's.")] = None,
    state: Annotated[str, typer.Option(help="open, accepted, fixed, superseded, several, or all.")] = "open",
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """List findings, the newest commit first."""
    from maskbench.client_tracking import tracking
    from maskbench_backend.tracking.models import FindingState
    from maskbench_core.reading import values

    try:
        chosen: list[Any] = values.choices(state, "state", (*get_args(FindingState), "all"))
    except ValueError as error:
        raise BadInputError(str(error), key="--state") from None
    states = [] if "all" in chosen else chosen
    with tracking(server) as client:
        found = list((page := client.findings(project, states, None)).items)
        while page.next:
            found += (page := client.findings(project, states, page.next)).items
    _show(found, as_json)


@app.command()
def accept(
    findings: Ids,
    reason: Annotated[str, typer.Option(help="Why the change is right.")],
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Accept findings, so that `track` no longer fails on them."""
    from maskbench.client_tracking import tracking
    from maskbench_backend.tracking.models import Acceptance
    from maskbench_core.reading.text import validate

    validate(Acceptance, {"reason": reason}, None)
    with tracking(server) as client:
        _decide_each(findings, lambda finding: client.accept(finding, reason), as_json)


@app.command()
def reopen(
    findings: Ids,
    reason: Annotated[str | None, typer.Option(help="Why the acceptance no longer holds.")] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Take an acceptance back. It stays among the finding's decisions."""
    from maskbench.client_tracking import tracking
    from maskbench_backend.tracking.models import Reopening
    from maskbench_core.reading.text import validate

    validate(Reopening, {"reason": reason}, None)
    with tracking(server) as client:
        _decide_each(findings, lambda finding: client.reopen(finding, reason), as_json)


def _decide_each(ids: list[str], decide: Callable[[str], "Finding"], as_json: bool) -> None:
    """Where one is refused, those before it are decided, so they are shown."""
    decided = []
    try:
        for each in ids:
            decided += [decide(each)]
    finally:
        if decided:
            _show(decided, as_json)


@app.command()
def show(
    finding: Annotated[str, typer.Argument(help="An id, as `findings list` shows it.")],
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Show a finding in full, with every decision about it."""
    from maskbench.client_tracking import tracking
    from maskbench.views.verdict_report import commit_title, finding_text

    with tracking(server) as client:
        found = client.finding(finding)
    if as_json:
        print_json(found.model_dump(mode="json"))
        return
    print_line(f"{found.id}: {_state(found)}", "bold")
    print_line(f"{found.project_name}, {commit_title(found.commit)}")
    for line in finding_text(found).splitlines():
        print_line(line)
    rows = [(shown_time(each.at), each.action, each.by or "", each.reason or "") for each in found.decisions]
    print_rows(("when", "decision", "by", "reason"), rows, "Nobody has decided on it.")
