"""`maskbench calibrate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from maskbench.client.connecting import connected
from maskbench.options import AsJson, Probes, Server, Text
from maskbench.runners import finish, run_sweep
from maskbench.terminal import print_as
from maskbench.views.boards import print_calibration
from maskbench_core.chips.boards import read_profile
from maskbench_core.reading.attachments import is_path
from maskbench_core.sweeps.calibration import calibration_config
from maskbench_core.sweeps.config import DEFAULT_PROFILE
from maskbench_core.sweeps.expansion import expand


def command(
    profile: Annotated[
        Text, Option(metavar="P", help="The board's profile, or its file. Default: stm32l4r5.")
    ] = None,
    probes: Probes = None,
    job: Annotated[
        int | None, Option(min=0, max=1 << 53, help="Show this earlier calibration, and run nothing.")
    ] = None,
    as_json: AsJson = False,
    server: Server = None,
) -> None:
    report = None
    if job is None:
        chip = read_profile(profile := profile or DEFAULT_PROFILE)
        config = calibration_config(
            chip, Path(profile).expanduser().read_bytes() if is_path(profile) else None
        )
        report = run_sweep(config, expand(config), server=server, probes=probes, asked_for_board=True)
        job = report.job_id
    with connected(server) as client:
        print_as(as_json, client.calibration(job), print_calibration)
    if report:
        finish(report)
