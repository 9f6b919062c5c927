"""`maskbench findings`."""

from collections.abc import Callable
from typing import Annotated, Any, get_args

from typer import Argument, Option, Typer

from maskbench.client.connecting import connected
from maskbench.options import OnlyJson, StoreServer, Text
from maskbench.terminal import print_as
from maskbench.views.projects import print_finding, print_findings
from maskbench_backend.tracking.models import Acceptance, Finding, FindingState, Reopening
from maskbench_core.errors import BadInputError
from maskbench_core.reading import values
from maskbench_core.reading.text import validate

group = Typer(no_args_is_help=True)

Ids = Annotated[list[str], Argument(metavar="FINDING...", help="Ids, as `findings list` shows them.")]


@group.command("list")
def list_findings(
    project: Annotated[Text, Option(help="Only this project's.")] = None,
    state: Annotated[str, Option(help="open, accepted, fixed, superseded, several, or all.")] = "open",
    server: StoreServer = None,
    as_json: OnlyJson = False,
) -> None:
    """List findings, the newest commit first."""
    try:
        chosen: list[Any] = values.choices(state, "state", (*get_args(FindingState), "all"))
    except ValueError as error:
        raise BadInputError(str(error), key="--state") from None
    with connected(server) as client:
        print_as(as_json, list(client.findings(project, [] if "all" in chosen else chosen)), print_findings)


@group.command()
def accept(
    findings: Ids,
    reason: Annotated[str, Option(help="Why the change is right.")],
    server: StoreServer = None,
    as_json: OnlyJson = False,
) -> None:
    """Accept findings, so that `track` no longer fails on them."""
    validate(Acceptance, {"reason": reason}, None)
    with connected(server) as client:
        _decide_each(findings, lambda finding: client.accept(finding, reason), as_json)


@group.command()
def reopen(
    findings: Ids,
    reason: Annotated[Text, Option(help="Why the acceptance no longer holds.")] = None,
    server: StoreServer = None,
    as_json: OnlyJson = False,
) -> None:
    """Take an acceptance back. It stays among the finding's decisions."""
    validate(Reopening, {"reason": reason}, None)
    with connected(server) as client:
        _decide_each(findings, lambda finding: client.reopen(finding, reason), as_json)


def _decide_each(ids: list[str], decide: Callable[[str], Finding], as_json: bool) -> None:
    """Where one is refused, those before it are decided, so they are shown."""
    decided = []
    try:
        for each in ids:
            decided += [decide(each)]
    finally:
        if decided:
            print_as(as_json, decided, print_findings)


@group.command()
def show(
    finding: Annotated[str, Argument(help="An id, as `findings list` shows it.")],
    server: StoreServer = None,
    as_json: OnlyJson = False,
) -> None:
    """Show a finding in full, with every decision about it."""
    with connected(server) as client:
        print_as(as_json, client.finding(finding), print_finding)
