"""`maskbench export`."""

import shutil
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from maskbench.client.connecting import connected
from maskbench.lazy import lazy_group
from maskbench.options import Several, option, with_option_groups
from maskbench.queries import (
    Families,
    Filters,
    Format,
    Jobs,
    Output,
    ReportOptions,
    blaming_filters,
    read_format,
    read_query,
    render_report,
    write_output,
)
from maskbench_backend.models import ResultFilter

group = Typer(
    cls=lazy_group({"library": "Write a variant, order and bindings as a standalone C library."}),
    no_args_is_help=True,
)


@group.command()
@with_option_groups(without=("xscale", "yscale", "caption"))
def table(options: ReportOptions, filters: Filters) -> None:
    """Write the numbers of a plot as Markdown, as LaTeX with booktabs, or as CSV."""
    format = read_format(options.format, options.output, "markdown", "latex", "csv")
    write_output(options.output, render_report(options, filters, format))


@group.command()
@with_option_groups()
def results(
    *,
    family: Families = None,
    output: Output = None,
    format: Format = None,
    job: Annotated[Several, option("--job", "N", "Only these jobs.")] = None,
    filters: Filters,
) -> None:
    """Write every field of every matching result as CSV or JSON."""
    as_csv = read_format(format, output, "csv", "json") == "csv"
    with blaming_filters(), tempfile.TemporaryFile() as whole:
        wanted = read_query(ResultFilter, {"family": family, "job": job, **asdict(filters)}).model_dump(
            exclude_defaults=True
        )
        with connected(filters.server) as client:
            client.export(whole, "csv" if as_csv else "json", **wanted)
        whole.seek(0)
        if output is None:
            shutil.copyfileobj(whole, sys.stdout.buffer)
        else:
            write_output(output, whole.read())


@group.command()
@with_option_groups()
def bundle(
    *,
    family: Families = None,
    output: Annotated[Path, Option("--output", "-o")] = Path("maskbench-bundle.json"),
    job: Jobs = None,
    filters: Filters,
) -> None:
    """Write results with all their inputs, for `maskbench replay` on another machine."""
    with blaming_filters():
        wanted = read_query(ResultFilter, {"family": family, "job": job, **asdict(filters)})
        with connected(filters.server) as client:
            contents = client.bundle(wanted)
    write_output(output, contents)
