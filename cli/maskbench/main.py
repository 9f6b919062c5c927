"""The `maskbench` command. Commands import what is heavy only once they run."""

import sys
from typing import Annotated

import typer

from maskbench.commands import (
    boards,
    calibrate,
    catalogue,
    choose,
    compare,
    data,
    elf,
    export,
    findings,
    jobs,
    leak,
    new,
    profile,
    profiles,
    project,
    replay,
    run,
    serve,
    token,
    track,
    worker,
)
from maskbench.terminal import EXIT_BAD_INPUT, EXIT_CANNOT_RUN, say
from maskbench_core.errors import BadInputError, MaskbenchError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("list")(catalogue.list_catalogue)
app.command("run")(run.run)
app.command("leak")(leak.leak)
app.command("elf")(elf.elf)
app.command("profile")(profile.profile)
app.command("profiles")(profiles.profiles)
app.command("boards")(boards.boards)
app.command("calibrate")(calibrate.calibrate)
app.command("choose")(choose.choose)
app.command("plot")(export.plot)
app.add_typer(export.app, name="export")
app.command("replay")(replay.replay)
app.command("new")(new.new)
app.command("compare")(compare.compare)
app.command("track")(track.track)
app.command("serve")(serve.serve)
app.command("worker")(worker.worker)
app.add_typer(jobs.app, name="jobs")
app.add_typer(project.app, name="project")
app.add_typer(findings.app, name="findings")
app.add_typer(token.app, name="token")
app.add_typer(data.app, name="data")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"maskbench {version('maskbench')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Builds masked Cortex-M4 firmware at every order, and measures what it costs.

    Exit status: 0 fine, 1 a run failed or regressed, 2 bad input, 3 could not run or compare.
    """


def main() -> None:
    try:
        app(prog_name="maskbench")
    except (MaskbenchError, OSError) as error:
        say(f"error: {error}")
        sys.exit(EXIT_BAD_INPUT if isinstance(error, BadInputError) else EXIT_CANNOT_RUN)
