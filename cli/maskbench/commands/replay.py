"""`maskbench replay`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from maskbench.commands.run import AsJson, Server, run_sweep
from maskbench.terminal import EXIT_FINDING, EXIT_INTERRUPTED, print_json, print_line
from maskbench_core.errors import BadInputError, CannotRunError

if TYPE_CHECKING:
    from maskbench_core.sweeps.bundles import Part, Replayed
    from maskbench_core.sweeps.expansion import Sweep

_DIFFERENCES_SHOWN = 6


def _sweep_of(part: "Part", made_by: str) -> "Sweep":
    from maskbench_core.sweeps.expansion import expand

    try:
        sweep = expand(part.config)
    except BadInputError as error:
        raise CannotRunError(
            f"this installation cannot repeat a run of maskbench {made_by}: {error}"
        ) from None
    cases = [
        [(each.family, each.variant, each.shares) for each in runs] for runs in (sweep.runs, part.results)
    ]
    if cases[0] != cases[1]:
        raise BadInputError("the bundle's benches are not those of its results; was it edited?")
    return sweep


def _print_differences(run: "Replayed") -> None:
    params = "".join(f", {key}={value}" for key, value in run.params.items())
    print_line(f"{run.family} {run.variant}, {run.shares} shares{params}", "red")
    if failed := next((each for each in run.differences if each.field == "status"), None):
        print_line(f"  ok in the bundle, and here {failed.replayed}")
        causes = run.causes
    else:
        for each in run.differences[:_DIFFERENCES_SHOWN]:
            print_line(f"  {each.field}: {each.bundled} in the bundle, {each.replayed} here")
        if more := len(run.differences[_DIFFERENCES_SHOWN:]):
            print_line(f"  and {more} more; --json has them all")
        causes = run.causes or ["image, compiler, profile and cycle model are the same"]
    if causes:
        print_line(f"  {'; '.join(causes)}", "dim")


def replay(
    file: Annotated[Path, typer.Argument(metavar="BUNDLE", help="From `maskbench export bundle`.")],
    as_json: AsJson = False,
    workers: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Runs at once. Default: one a core.")
    ] = None,
    server: Server = None,
) -> None:
    """Build and run a bundle again, and say whether every number matches."""
    from maskbench_core.reading.text import read_file
    from maskbench_core.sweeps.bundles import MAX_BUNDLE_BYTES, compare, read_bundle

    bundle = read_bundle(read_file(file, MAX_BUNDLE_BYTES), str(file))
    sweeps = [_sweep_of(part, bundle.maskbench_version) for part in bundle.parts]
    runs: list[Replayed] = []
    for part, sweep in zip(bundle.parts, sweeps, strict=True):
        report = run_sweep(part.config, sweep, server=server, workers=workers, force=True, is_own=False)
        if report.interrupted:
            raise typer.Exit(EXIT_INTERRUPTED)
        report.raise_if_the_machine_failed()
        runs += [compare(*pair) for pair in zip(part.results, report.results, strict=True)]
    differing = [run for run in runs if run.differences]
    numbers = sum(run.numbers for run in runs)
    if as_json:
        print_json({"matched": not differing, "numbers": numbers, "runs": [run.model_dump() for run in runs]})
    elif differing:
        for run in differing:
            _print_differences(run)
        print_line(f"{len(differing)} of {len(runs)} runs differ from the bundle.", "bold")
    else:
        print_line(
            f"Every number matched: {numbers:,} numbers of {len(runs):,} run{'s' * (len(runs) > 1)}.", "bold"
        )
    if differing:
        raise typer.Exit(EXIT_FINDING)
