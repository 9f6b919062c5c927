"""How a replay differs from its bundle."""

from collections.abc import Sequence

from maskbench.terminal import print_json, print_line
from maskbench_core.sweeps.bundles import Replayed

_DIFFERENCES_SHOWN = 6


def _print_differences(run: Replayed) -> None:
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


def print_replay(runs: Sequence[Replayed], as_json: bool) -> None:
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
