"""`maskbench compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from maskbench.commands.run import AsJson, Probes, Server
from maskbench.terminal import print_json
from maskbench_core.errors import BadInputError

if TYPE_CHECKING:
    from maskbench_backend.repositories.git import Repository
    from maskbench_backend.repositories.snapshots import ConfigPlace
    from maskbench_backend.repositories.trees import Source
    from maskbench_core.verdicts.commits import Commit

_WORKING_TREE = (".", "worktree")

Repo = Annotated[
    Path, typer.Option("--repo", metavar="DIR", help="The repository. Default: this one.", show_default=False)
]
ConfigFile = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Default: each commit's maskbench.toml.")
]
AllowNoBaseline = Annotated[
    bool, typer.Option("--allow-no-baseline", help="Exit 0, not 3, where a case has nothing to compare with.")
]
Workers = Annotated[int | None, typer.Option(min=1, max=1024, help="Runs at once. Default: one a core.")]


def open_repository(folder: Path, config: Path | None) -> tuple["Source", "ConfigPlace"]:
    from maskbench_backend.repositories.git import Repository
    from maskbench_backend.repositories.remotes import Location
    from maskbench_backend.repositories.snapshots import config_place
    from maskbench_backend.repositories.trees import Source

    folder = folder.expanduser().absolute()
    repository = Repository.around(folder)
    return Source(repository, Location("", str(repository.root))), config_place(repository, config, folder)


def _ends(repository: "Repository", base: str | None, head: str | None) -> tuple["Commit", "Commit"]:
    from maskbench_core.verdicts.comparison import WORKING_TREE

    wants_merge_base = base is None
    if base and head is None and ".." in base:
        wants_merge_base = "..." in base
        base, _, head = base.partition("..." if wants_merge_base else "..")
    newer = (
        WORKING_TREE
        if (head or ".").strip().lower() in _WORKING_TREE
        else repository.commit(str(head), "HEAD")
    )
    older = repository.commit(repository.default_branch() if base is None else base, "BASE")
    if wants_merge_base:
        older = repository.commit(repository.merge_base(older.sha, newer.sha or repository.resolve("HEAD")))
    return older, newer


def compare(
    base: Annotated[
        str | None,
        typer.Argument(
            metavar="[BASE]",
            help="Default: the merge base with the default branch. A...B is that of A and B.",
        ),
    ] = None,
    head: Annotated[
        str | None, typer.Argument(metavar="[HEAD]", help="Default, or '.': the working tree.")
    ] = None,
    repo: Repo = Path(),
    config: ConfigFile = None,
    as_json: AsJson = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown for a pull request.")] = False,
    allow_no_baseline: AllowNoBaseline = False,
    workers: Workers = None,
    server: Server = None,
    probes: Probes = None,
) -> None:
    """Measure two commits, and say what changed and in which function. The checkout is left alone."""
    from maskbench.runners import measuring
    from maskbench.views import verdict_report
    from maskbench_backend.tracking.measurer import Measurer, check_commit

    if as_json and markdown:
        raise BadInputError("give --json or --markdown, not both")
    source, place = open_repository(repo, config)
    older, newer = _ends(source.repository, base, head)
    check_commit(source, place, newer)
    with measuring(server, workers, probes) as session:
        comparison = Measurer(source, place, newer, session.runner, source.repository.root.name).compare(
            older, newer
        )
    if as_json:
        print_json(comparison.model_dump(mode="json"))
    elif markdown:
        typer.echo(verdict_report.as_markdown(comparison))
    else:
        verdict_report.print_comparison(comparison)
    raise typer.Exit(verdict_report.exit_status([comparison.verdict], allow_no_baseline))
