"""What `leak` and `verify` share: a sweep in which every bench gets one analysis."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from maskbench.images import check_images
from maskbench.options import CallOptions, SweepOptions
from maskbench.runners import run_sweep
from maskbench.selection import select_analysed
from maskbench.terminal import print_as
from maskbench.views.sweeps import show_plan
from maskbench_backend.runner import JobReport
from maskbench_core.analyses.protocol import Analysis
from maskbench_core.records.results import Result
from maskbench_core.sweeps.config import Config
from maskbench_core.sweeps.expansion import Sweep


def run_analysed(
    analysis: Analysis,
    options: SweepOptions,
    call: CallOptions,
    typed: Mapping[str, Any],
    print_text: Callable[[Sequence[Result]], None],
    prepare: Callable[[Config, Sweep], None] = lambda config, sweep: None,
) -> JobReport | None:
    """Runs it and prints its results. None after a dry run."""
    config, sweep = select_analysed(options, call, analysis, typed)
    check_images(sweep)
    if options.dry_run:
        show_plan(sweep, options.as_json)
        return None
    prepare(config, sweep)
    report = run_sweep(config, sweep, **options.of_the_job())
    print_as(options.as_json, report.results, print_text)
    return report
