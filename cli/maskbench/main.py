"""The `maskbench` command."""

import gc
import sys
from typing import Annotated

import typer

from maskbench.lazy import lazy_group
from maskbench_backend.errors import StoppedError
from maskbench_core.errors import BadInputError, MaskbenchError

#: Each has a module of its name in `commands`.
COMMANDS = {
    "list": "List the families, or the variants of one.",
    "run": "Build, run and check a sweep. Options replace the keys of a config.",
    "leak": "Test simulated traces of a sweep for leakage, and name the instructions that leak.",
    "verify": "Prove the masking of a sweep's images, or name the instructions that break it.",
    "elf": "Run a prebuilt image, unmodified: one function of it, or all of it from reset.",
    "profile": (
        "Show the call tree, functions, source lines or instructions of a run. `jobs show` lists runs."
    ),
    "profiles": "List the chips that can be modelled, or print one as a file for --profile.",
    "boards": "List the attached probes and their chips, or a server's. Exits 3 if none is ready.",
    "calibrate": "Time each rule of the cycle model, and some gadgets, on a board. Overwrites its flash.",
    "choose": "Find the highest order and the bindings that fit your budgets. Exit status 1 if none does.",
    "plot": "Draw stored results as SVG, PDF or PNG.",
    "replay": "Build and run a bundle again, and say whether every number matches.",
    "new": "Start your own function or variant, with a config that runs and passes.",
    "compare": "Measure two commits, and say what changed and in which function. The checkout is left alone.",
    "track": "Judge each commit of a range against the one before it, along the first parents.",
    "serve": "Serve the API, the dashboard and local workers.",
    "worker": "Work for a server: through Celery where MASKBENCH_BROKER_URL is set, and else by polling.",
    "export": "Write tables, results, bundles and C libraries.",
    "jobs": "Submit, inspect, cancel and retry jobs.",
    "project": "Have the server benchmark a repository's new commits.",
    "findings": "List the findings of tracked commits, and decide on them.",
    "token": "Manage the tokens with which others reach a server.",
    "data": "Export, import and prune the store.",
}

app = typer.Typer(
    cls=lazy_group(COMMANDS),
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version  # slow to import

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
    # The start makes many objects and next to no garbage, so the default spends its time in vain.
    gc.set_threshold(50_000)
    try:
        app(prog_name="maskbench")
    except (StoppedError, MaskbenchError, OSError) as error:
        from maskbench import terminal  # it loads Pydantic, which help does not need

        if isinstance(error, StoppedError):
            terminal.say("interrupted: the finished results are stored")
            sys.exit(terminal.EXIT_INTERRUPTED)
        terminal.say(f"error: {error}")
        sys.exit(terminal.EXIT_BAD_INPUT if isinstance(error, BadInputError) else terminal.EXIT_CANNOT_RUN)
