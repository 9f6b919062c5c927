"""`maskbench findings`."""

from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from maskbench.commands.jobs import AsJson, Server, print_records, print_rows
from maskbench_core.errors import BadInputError

if TYPE_CHECKING:
    from maskbench_backend.tracking.models import Finding

app = typer.Typer(help="List the findings of tracked commits, and decide on them.", no_args_is_help=True)

Ids = Annotated[list[str], typer.Argument(metavar="FINDING...", help="Ids, as `findings list` shows them.")]


def _show(findings: list["Finding"], as_json: bool) -> None:
    from maskbench.verdict_report import finding_text

    if as_json:
        print_records(findings)
        return
    rows = [
        (
            *(each.id, each.project_name, str(each.commit.sha)[:10]),
            f"fixed by {each.fixed_by[:10]}" if each.state == "fixed" and each.fixed_by else each.state,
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
    from maskbench_core import values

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
    from maskbench_core.text import validate

    validate(Acceptance, {"reason": reason}, None)
    with tracking(server) as client:
        _show([client.accept(finding, reason) for finding in findings], as_json)


@app.command()
def reopen(findings: Ids, server: Server = None, as_json: AsJson = False) -> None:
    """Take an acceptance back."""
    from maskbench.client_tracking import tracking

    with tracking(server) as client:
        _show([client.reopen(finding) for finding in findings], as_json)
