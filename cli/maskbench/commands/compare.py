"""`maskbench compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

from maskbench.options import AllowNoBaseline, AsJson, ConfigFile, Probes, Repo, Server, Text, Workers
from maskbench.revisions import open_repository, read_ends
from maskbench.runners import measuring
from maskbench.terminal import print_json
from maskbench.views import verdict_report
from maskbench_backend.tracking.measurer import Measurer, check_commit
from maskbench_core.errors import BadInputError


def command(
    base: Annotated[
        Text,
        Argument(
            metavar="[BASE]",
            help="Default: the merge base with the default branch. A...B is that of A and B.",
        ),
    ] = None,
    head: Annotated[Text, Argument(metavar="[HEAD]", help="Default, or '.': the working tree.")] = None,
    repo: Repo = Path(),
    config: ConfigFile = None,
    as_json: AsJson = False,
    markdown: Annotated[bool, Option("--markdown", help="Print Markdown for a pull request.")] = False,
    allow_no_baseline: AllowNoBaseline = False,
    workers: Workers = None,
    server: Server = None,
    probes: Probes = None,
) -> None:
    if as_json and markdown:
        raise BadInputError("give --json or --markdown, not both")
    source, place = open_repository(repo, config)
    older, newer = read_ends(source.repository, base, head)
    check_commit(source, place, newer)
    with measuring(server, workers, probes) as runner:
        comparison = Measurer(source, place, newer, runner, source.repository.root.name).compare(older, newer)
    if as_json:
        print_json(comparison)
    elif markdown:
        echo(verdict_report.as_markdown(comparison))
    else:
        verdict_report.print_comparison(comparison)
    raise Exit(verdict_report.exit_status([comparison.verdict], allow_no_baseline))
