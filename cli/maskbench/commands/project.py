"""`maskbench project`."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer, echo

from maskbench.client.connecting import connected
from maskbench.options import OnlyJson, Several, StoreServer, Text, Workers
from maskbench.terminal import print_as
from maskbench.views.histories import finish_reports
from maskbench.views.projects import print_commits, print_project, print_projects
from maskbench_backend.tracking.models import NewProject, ProjectChange
from maskbench_core.errors import BadInputError
from maskbench_core.reading.text import validate
from maskbench_core.reading.wrappers import read_wrapper

group = Typer(no_args_is_help=True)

_SECRETS = {"access_token": "MASKBENCH_GIT_TOKEN", "webhook_secret": "MASKBENCH_WEBHOOK_SECRET"}

Named = Annotated[str, Argument(metavar="PROJECT", help="Its name or id.")]
Name = Annotated[Text, Option(help="Default: the last part of the URL.")]
Poll = Annotated[
    int | None, Option("--poll", metavar="SECONDS", help="Default: 300. 0 leaves it to the webhook.")
]
Places = Annotated[
    Several,
    Option("--submodule-source", metavar="URL", help="Another host or folder that submodules may be in."),
]
WrapperFolder = Annotated[
    Path | None,
    Option(metavar="DIR", help="A folder with a config for a repository that has none. All of it is sent."),
]


def _read(wrapper: Path, url: str) -> dict[str, Any]:
    checkout = Path(url).resolve() if Path(url).is_absolute() and Path(url).is_dir() else None
    folder = wrapper.expanduser().resolve()
    if checkout and folder.is_relative_to(checkout):
        raise BadInputError(
            "must lie outside the repository; for a config inside it, use --config", key="--wrapper"
        )
    files, links = read_wrapper(folder, checkout)
    return {"files": files, "links": links}


def _given(**fields: Any) -> dict[str, Any]:
    """Secrets come from the environment, which keeps them out of the shell's history and the process list."""
    fields |= {field: os.environ.get(variable) for field, variable in _SECRETS.items()}
    return {name: value for name, value in fields.items() if value is not None}


@group.command()
def add(
    url: Annotated[
        str, Argument(help="The top folder of a repository on the server, or an HTTPS or SSH URL.")
    ],
    name: Name = None,
    branch: Annotated[Text, Option(help="Default: the repository's own.")] = None,
    config: Annotated[
        Text, Option(help="In the repository, or in the wrapper. Default: maskbench.toml.")
    ] = None,
    wrapper: WrapperFolder = None,
    poll: Poll = None,
    depth: Annotated[int | None, Option(help="How many existing commits to judge. Default: 50.")] = None,
    submodule_sources: Places = None,
    server: StoreServer = None,
    as_json: OnlyJson = False,
) -> None:
    """Register a repository. MASKBENCH_GIT_TOKEN and MASKBENCH_WEBHOOK_SECRET are stored with it."""
    if ":" not in url and (server is None or Path(url).exists()):
        url = str(Path(url).expanduser().absolute())
    fields = _given(url=url, name=name, branch=branch, config=config, poll_seconds=poll, depth=depth)
    fields["wrapper"] = wrapper and _read(wrapper, url)
    request = validate(NewProject, fields | {"submodule_sources": submodule_sources or []}, None)
    with connected(server) as client:
        print_as(as_json, client.register(request), print_project)


@group.command("set")
def change(
    project: Named,
    name: Name = None,
    wrapper: WrapperFolder = None,
    poll: Poll = None,
    submodule_sources: Places = None,
    server: StoreServer = None,
    as_json: OnlyJson = False,
) -> None:
    """Change a project. A secret's variable replaces the secret, or removes it if it is empty."""
    fields = _given(name=name, poll_seconds=poll, submodule_sources=submodule_sources)
    with connected(server) as client:
        fields["wrapper"] = wrapper and _read(
            wrapper, next((each.url for each in client.projects() if project in (each.id, each.name)), "")
        )
        print_as(as_json, client.change(project, validate(ProjectChange, fields, None)), print_project)


@group.command("list")
def list_projects(server: StoreServer = None, as_json: OnlyJson = False) -> None:
    """List the projects."""
    with connected(server) as client:
        print_as(as_json, client.projects(), print_projects)


@group.command()
def log(
    project: Named,
    limit: Annotated[int, Option(min=1, max=1000, help="How many commits.")] = 30,
    server: StoreServer = None,
    as_json: OnlyJson = False,
) -> None:
    """List a project's newest commits with their verdicts."""
    with connected(server) as client:
        print_as(as_json, client.commits(project, limit).items, print_commits)


@group.command()
def sync(
    project: Named,
    again: Annotated[
        Text,
        Option(metavar="COMMIT", help="Also measure this hash, branch or tag and all later commits again."),
    ] = None,
    workers: Workers = None,
    server: StoreServer = None,
) -> None:
    """Judge the new commits now: here, or with --server in that server's background."""
    if server is not None:
        with connected(server) as client:
            print_project(client.request_sync(project, again))
        return
    from maskbench.runners import measuring  # the other commands need no pool

    with measuring(None, workers) as runner:
        from maskbench.recording import sync_project  # the store loads while the engine does

        reports, stored = sync_project(runner, project, again)
    if not reports:
        echo("There is no new commit.")
        return
    raise Exit(finish_reports(reports, stored, as_json=False, allow_no_baseline=False))


@group.command()
def remove(project: Named, server: StoreServer = None) -> None:
    """Remove a project with its history, findings and clones. Its jobs are cancelled; their results stay."""
    with connected(server) as client:
        client.remove(project)
    echo(f"Removed {project!r}.")
