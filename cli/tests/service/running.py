"""Runs a config in a pool of this process, as a command does, and prints nothing."""

from maskbench.runners import open_runner
from maskbench_core.sweeps.expansion import expand


def run_job(config, *, workers=None, reuse=False, on_job=lambda job: None, **options):
    with open_runner(None, workers, on_job=on_job, is_own=True, **options) as runner:
        return runner.run(config, expand(config), force=not reuse)
