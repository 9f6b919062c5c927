"""`maskbench replay`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from maskbench.options import AsJson, Server, Workers
from maskbench.runners import run_sweep
from maskbench.terminal import EXIT_FINDING, EXIT_INTERRUPTED
from maskbench.views.replay import print_replay
from maskbench_core.errors import BadInputError, CannotRunError
from maskbench_core.reading.text import read_file
from maskbench_core.records.specs import are_results_of
from maskbench_core.sweeps.bundles import MAX_BUNDLE_BYTES, Part, Replayed, compare, read_bundle
from maskbench_core.sweeps.expansion import Sweep, expand


def _sweep_of(part: Part, made_by: str) -> Sweep:
    try:
        sweep = expand(part.config)
    except BadInputError as error:
        raise CannotRunError(
            f"this installation cannot repeat a run of maskbench {made_by}: {error}"
        ) from None
    if not are_results_of(sweep.runs, part.results):
        raise BadInputError("the bundle's benches are not those of its results; was it edited?")
    return sweep


def command(
    file: Annotated[Path, Argument(metavar="BUNDLE", help="From `maskbench export bundle`.")],
    as_json: AsJson = False,
    workers: Workers = None,
    server: Server = None,
) -> None:
    bundle = read_bundle(read_file(file, MAX_BUNDLE_BYTES), str(file))
    sweeps = [_sweep_of(part, bundle.maskbench_version) for part in bundle.parts]
    runs: list[Replayed] = []
    for part, sweep in zip(bundle.parts, sweeps, strict=True):
        report = run_sweep(part.config, sweep, server=server, workers=workers, force=True, is_own=False)
        if report.interrupted:
            raise Exit(EXIT_INTERRUPTED)
        report.raise_if_the_machine_failed()
        runs += [compare(*pair) for pair in zip(part.results, report.results, strict=True)]
    print_replay(runs, as_json)
    if any(run.differences for run in runs):
        raise Exit(EXIT_FINDING)
