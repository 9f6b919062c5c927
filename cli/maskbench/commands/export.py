"""`maskbench plot`, and `maskbench export` for tables, results and bundles."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from maskbench.commands.export_library import library
from maskbench.commands.jobs import Server, connected
from maskbench.terminal import say
from maskbench_core.errors import BadInputError, unknown

if TYPE_CHECKING:
    from maskbench_backend.models import ResultFilter

Query = TypeVar("Query", bound="ResultFilter")

app = typer.Typer(help="Write tables, results, bundles and C libraries.", no_args_is_help=True)
_OPTION_OF_KEY = {
    "family": "FAMILY",
    "param": "--set",
    "binding": "--bind",
    "order": "--orders",
    "flag": "--opt",
}
_FORMAT_OF_SUFFIX = {"md": "markdown", "tex": "latex"}


def _option(name: str, metavar: str, meaning: str) -> Any:
    return typer.Option(name, metavar=metavar, help=meaning, show_default=False)


Several = list[str] | None
Families = Annotated[Several, typer.Argument(metavar="[FAMILY]...", help="Default: all.", show_default=False)]
Jobs = Annotated[Several, _option("--job", "N", "Default: the newest result of each case and environment.")]
Variants = Annotated[Several, _option("--variant", "A,B", "Only these variants.")]
Shares = Annotated[Several, _option("--shares", "2-4", "Only these share counts.")]
Orders = Annotated[Several, _option("--orders", "1-3", "Only these orders.")]
Params = Annotated[Several, _option("--set", "KEY=V1,V2", "Only these values of a parameter.")]
Bindings = Annotated[Several, _option("--bind", "FAMILY=VARIANT", "Only these bindings.")]
Profiles = Annotated[Several, _option("--profile", "P", "Only these profiles.")]
Rngs = Annotated[Several, _option("--rng", "R", "Only these sources of randomness.")]
Toolchains = Annotated[Several, _option("--toolchain", "gcc|clang", "Only these toolchains.")]
Targets = Annotated[Several, _option("--target", "T", "Only these targets.")]
Levels = Annotated[Several, _option("--opt", "O2,O3", "Only these optimisation levels.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Its suffix gives the format.")]
Format = Annotated[str | None, _option("--format", "FORMAT", "In place of the suffix.")]
View = Annotated[
    str, _option("--view", "VIEW", "scaling (default), ratio, overhead, tradeoff, components or trng.")
]
Metric = Annotated[
    str,
    _option("--metric", "METRIC", "cycles (default), random_bytes, stack_bytes, latency, luts and so on."),
]
Along = Annotated[str, _option("--x", "AXIS", "shares (default), or a parameter such as bits.")]
Baseline = Annotated[
    str | None, _option("--baseline", "VARIANT", "Divide by this one. Implies --view ratio.")
]
Panels = Annotated[str, _option("--panels", "BY", "auto (default), none, or a dimension such as rng.")]
Parts = Annotated[bool, typer.Option("--parts", help="The innermost components, not the outermost.")]
Published = Annotated[bool, typer.Option(help="Add the papers' figures.")]


@contextmanager
def _blaming_options() -> Iterator[None]:
    try:
        yield
    except BadInputError as error:
        if error.key and not error.key.startswith("-") and not error.source:
            key = error.key.partition("[")[0]
            error.key = _OPTION_OF_KEY.get(key, f"--{key}")
        raise


def _query(kind: type[Query], given: Mapping[str, Any], **more: Any) -> Query:
    """`given` holds a command's options, of which those named after a field of the query are taken."""
    from maskbench.selection import assignments
    from maskbench_core.reading import values
    from maskbench_core.reading.flags import optimisation_level
    from maskbench_core.reading.text import validate

    def pairs(option: str, typed: list[str]) -> list[str]:
        table = assignments(option, typed)
        return [f"{key}={each}" for key, listed in table.items() for each in values.parameter_values(listed)]

    readers: dict[str, Any] = {
        **dict.fromkeys(("family", "profile", "toolchain", "target"), values.names),
        **dict.fromkeys(("shares", "order"), values.integers),
        "job": values.ids,
        **dict.fromkeys(
            ("view", "metric", "xscale", "yscale"), lambda typed: values.name(typed).replace("-", "_")
        ),
        # The user's functions are variants too, under their C names.
        "variant": lambda typed: values.unique([*values.names(typed), *",".join(typed).split(",")]),
        "rng": values.rngs,
        "flag": lambda typed: [f"-{optimisation_level(level)}" for level in values.names(typed)],
        "param": lambda typed: pairs("--set", typed),
        "binding": lambda typed: pairs("--bind", typed),
    }
    fields = {}
    for key in given.keys() & kind.model_fields.keys() - {"format"}:
        try:
            if given[key] not in (None, [], ()):
                fields[key] = readers[key](given[key]) if key in readers else given[key]
        except ValueError as error:
            raise BadInputError(str(error), key=key) from None
    if fields.get("baseline") and fields.get("view") == "scaling":
        fields["view"] = "ratio"
    return validate(kind, fields | more, None)


def _format(typed: str | None, output: Path | None, *formats: str) -> str:
    """The first of `formats` is the default."""
    name = (typed or (output.suffix if output else "") or formats[0]).strip(" .").lower()
    if (name := _FORMAT_OF_SUFFIX.get(name, name)) not in formats:
        raise BadInputError(unknown("format", name, formats), key="--format" if typed else "--output")
    return name


def _write(output: Path | None, contents: bytes) -> None:
    if output is None or str(output) == "-":
        sys.stdout.buffer.write(contents)
        return
    try:
        output.write_bytes(contents)
    except OSError as error:
        raise BadInputError(f"cannot be written: {error.strerror}", source=str(output)) from None
    say(f"Wrote {output}.")


def _report(given: Mapping[str, Any], format: str) -> bytes:
    from maskbench_backend.reports.model import ReportQuery

    with _blaming_options():
        query = _query(ReportQuery, given, format=format)
        with connected(given["server"]) as client:
            return client.report(query)


def plot(
    context: typer.Context,
    family: Families = None,
    output: Output = None,
    format: Format = None,
    view: View = "scaling",
    metric: Metric = "cycles",
    x: Along = "shares",
    baseline: Baseline = None,
    panels: Panels = "auto",
    xscale: Annotated[str | None, _option("--xscale", "linear|log", "Default: by the view.")] = None,
    yscale: Annotated[str | None, _option("--yscale", "linear|log", "Default: by the view.")] = None,
    parts: Parts = False,
    published: Published = True,
    caption: Annotated[
        bool, typer.Option(help="Draw the title and provenance, which the metadata keeps.")
    ] = True,
    job: Jobs = None,
    variant: Variants = None,
    shares: Shares = None,
    order: Orders = None,
    param: Params = None,
    binding: Bindings = None,
    profile: Profiles = None,
    rng: Rngs = None,
    toolchain: Toolchains = None,
    target: Targets = None,
    flag: Levels = None,
    server: Server = None,
) -> None:
    """Draw stored results as SVG, PDF or PNG."""
    format = _format(format, output, "svg", "pdf", "png")
    _write(output or Path(f"plot.{format}"), _report(context.params, format))


@app.command()
def table(
    context: typer.Context,
    family: Families = None,
    output: Output = None,
    format: Format = None,
    view: View = "scaling",
    metric: Metric = "cycles",
    x: Along = "shares",
    baseline: Baseline = None,
    panels: Panels = "auto",
    parts: Parts = False,
    published: Published = True,
    job: Jobs = None,
    variant: Variants = None,
    shares: Shares = None,
    order: Orders = None,
    param: Params = None,
    binding: Bindings = None,
    profile: Profiles = None,
    rng: Rngs = None,
    toolchain: Toolchains = None,
    target: Targets = None,
    flag: Levels = None,
    server: Server = None,
) -> None:
    """Write the numbers of a plot as Markdown or as LaTeX with booktabs."""
    _write(output, _report(context.params, _format(format, output, "markdown", "latex")))


@app.command()
def results(
    context: typer.Context,
    family: Families = None,
    output: Output = None,
    format: Format = None,
    job: Annotated[Several, _option("--job", "N", "Only these jobs.")] = None,
    variant: Variants = None,
    shares: Shares = None,
    order: Orders = None,
    param: Params = None,
    binding: Bindings = None,
    profile: Profiles = None,
    rng: Rngs = None,
    toolchain: Toolchains = None,
    target: Targets = None,
    flag: Levels = None,
    server: Server = None,
) -> None:
    """Write every field of every matching result as CSV or JSON."""
    import shutil
    import tempfile

    from maskbench_backend.models import ResultFilter

    as_csv = _format(format, output, "csv", "json") == "csv"
    with _blaming_options(), tempfile.TemporaryFile() as whole:
        wanted = _query(ResultFilter, context.params).model_dump(exclude_defaults=True)
        with connected(server) as client:
            client.export(whole, "csv" if as_csv else "json", **wanted)
        whole.seek(0)
        if output is None:
            shutil.copyfileobj(whole, sys.stdout.buffer)
        else:
            _write(output, whole.read())


@app.command()
def bundle(
    context: typer.Context,
    family: Families = None,
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("maskbench-bundle.json"),
    job: Jobs = None,
    variant: Variants = None,
    shares: Shares = None,
    order: Orders = None,
    param: Params = None,
    binding: Bindings = None,
    profile: Profiles = None,
    rng: Rngs = None,
    toolchain: Toolchains = None,
    target: Targets = None,
    flag: Levels = None,
    server: Server = None,
) -> None:
    """Write results with all their inputs, for `maskbench replay` on another machine."""
    from maskbench_backend.models import ResultFilter

    with _blaming_options():
        wanted = _query(ResultFilter, context.params)
        with connected(server) as client:
            contents = client.bundle(wanted)
    _write(output, contents)


app.command()(library)
