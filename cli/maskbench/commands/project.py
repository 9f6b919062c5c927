"""`maskbench project`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from maskbench.commands.compare import Workers
from maskbench.commands.jobs import AsJson, Server, print_records, print_rows, shown_time
from maskbench.terminal import print_json, print_line

if TYPE_CHECKING:
    from maskbench_backend.tracking.models import Project

app = typer.Typer(help="Have the server benchmark a repository's new commits.", no_args_is_help=True)

_SECRETS = {"access_token": "MASKBENCH_GIT_TOKEN", "webhook_secret": "MASKBENCH_WEBHOOK_SECRET"}

Named = Annotated[str, typer.Argument(metavar="PROJECT", help="Its name or id.")]
Name = Annotated[str | None, typer.Option(help="Default: the last part of the URL.")]
Poll = Annotated[
    int | None, typer.Option("--poll", metavar="SECONDS", help="Default: 300. 0 leaves it to the webhook.")
]
Places = Annotated[
    list[str] | None,
    typer.Option(
        "--submodule-source", metavar="URL", help="Another host or folder that submodules may be in."
    ),
]


def _given(**fields: Any) -> dict[str, Any]:
    """Secrets come from the environment, which keeps them out of the shell's history and the process list."""
    fields |= {field: os.environ.get(variable) for field, variable in _SECRETS.items()}
    return {name: value for name, value in fields.items() if value is not None}


def _show(projects: list["Project"]) -> None:
    rows = [
        (
            *(each.name, each.id, each.url, each.branch or "(default)", each.commits, each.open_findings),
            each.activity or ("failed" if each.error else "watched" if each.watched else "not watched"),
            shown_time(each.synced_at),
        )
        for each in projects
    ]
    headers = ("name", "id", "repository", "branch", "commits", "open findings", "state", "synced")
    print_rows(headers, rows, "There are no projects.")
    for each in projects:
        if each.error:
            print_line(f"{each.name}: {each.error}", "red")


def _show_one(project: "Project", as_json: bool) -> None:
    if as_json:
        print_json(project.model_dump(mode="json"))
    else:
        _show([project])


@app.command()
def add(
    url: Annotated[
        str, typer.Argument(help="The top folder of a repository on the server, or an HTTPS or SSH URL.")
    ],
    name: Name = None,
    branch: Annotated[str | None, typer.Option(help="Default: the repository's own.")] = None,
    config: Annotated[
        str | None, typer.Option(help="Inside the repository. Default: maskbench.toml.")
    ] = None,
    poll: Poll = None,
    depth: Annotated[
        int | None, typer.Option(help="How many existing commits to judge. Default: 50.")
    ] = None,
    submodule_sources: Places = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Register a repository. MASKBENCH_GIT_TOKEN and MASKBENCH_WEBHOOK_SECRET are stored with it."""
    from maskbench.client_tracking import tracking
    from maskbench_backend.tracking.models import NewProject
    from maskbench_core.reading.text import validate

    if ":" not in url and (server is None or Path(url).exists()):
        url = str(Path(url).expanduser().absolute())
    fields = _given(url=url, name=name, branch=branch, config=config, poll_seconds=poll, depth=depth)
    request = validate(NewProject, fields | {"submodule_sources": submodule_sources or []}, None)
    with tracking(server) as client:
        _show_one(client.register(request), as_json)


@app.command("set")
def change(
    project: Named,
    name: Name = None,
    poll: Poll = None,
    submodule_sources: Places = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Change a project. A secret's variable replaces the secret, or removes it if it is empty."""
    from maskbench.client_tracking import tracking
    from maskbench_backend.tracking.models import ProjectChange
    from maskbench_core.reading.text import validate

    fields = _given(name=name, poll_seconds=poll, submodule_sources=submodule_sources)
    with tracking(server) as client:
        _show_one(client.change(project, validate(ProjectChange, fields, None)), as_json)


@app.command("list")
def list_projects(server: Server = None, as_json: AsJson = False) -> None:
    """List the projects."""
    from maskbench.client_tracking import tracking

    with tracking(server) as client:
        (print_records if as_json else _show)(client.projects())


@app.command()
def log(
    project: Named,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="How many commits.")] = 30,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """List a project's newest commits with their verdicts."""
    from maskbench.client_tracking import tracking

    with tracking(server) as client:
        commits = client.commits(project, limit).items
    if as_json:
        print_records(commits)
        return
    rows = [
        (
            str(each.sha)[:10],
            shown_time(each.committed_at),
            (each.verdict or "baseline").replace("_", " "),
            each.subject[:72],
        )
        for each in commits
    ]
    print_rows(("commit", "committed", "verdict", "subject"), rows, "No commit has been judged yet.")


@app.command()
def sync(
    project: Named,
    again: Annotated[
        str | None, typer.Option(metavar="COMMIT", help="Also measure this commit and all later ones again.")
    ] = None,
    workers: Workers = None,
    server: Server = None,
) -> None:
    """Judge the new commits now: here, or with --server in that server's background."""
    from maskbench.client_tracking import tracking
    from maskbench.commands.track import finish_reports, show_reports
    from maskbench.runners import measuring
    from maskbench_backend.tracking import backlog, findings, projects, watcher

    if server is not None:
        with tracking(server) as client:
            _show([client.request_sync(project, again)])
        return
    with measuring(None, workers) as session:
        assert session.service
        if again is not None:
            backlog.measure_again(session.service, project, again)
        judged = watcher.sync(session.service, project, session.runner, on_wait=session.check_interruption)
        reports = show_reports(session, judged, quietly=False)
        project_id = projects.get_project(session.service, project).id
        stored = [findings.reported(session.service, project_id, report) for report in reports]
    if not reports:
        typer.echo("There is no new commit.")
        return
    raise typer.Exit(finish_reports(reports, stored, as_json=False, allow_no_baseline=False))


@app.command()
def remove(project: Named, server: Server = None) -> None:
    """Remove a project with its history, findings and clones. Its jobs are cancelled; their results stay."""
    from maskbench.client_tracking import tracking

    with tracking(server) as client:
        client.remove(project)
    typer.echo(f"Removed {project!r}.")
