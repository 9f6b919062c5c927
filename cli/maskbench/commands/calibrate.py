"""`maskbench calibrate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from maskbench.client.connecting import connected
from maskbench.options import AsJson, Probes, Server, Text
from maskbench.runners import finish, run_sweep
from maskbench.terminal import print_as
from maskbench.views.boards import print_calibration
from maskbench_core.chips.boards import probe_choices, read_profile
from maskbench_core.errors import BadInputError
from maskbench_core.reading.attachments import is_path
from maskbench_core.sweeps.calibration import calibration_config
from maskbench_core.sweeps.config import DEFAULT_PROFILE
from maskbench_core.sweeps.expansion import expand


def _only(probes: list[str]) -> str:
    first, *others = probe_choices(probes)
    if others or first.profile:
        raise BadInputError(
            "a calibration is of one of the server's boards, so give its id alone", key="--probe"
        )
    return first.probe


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
        board = None
        if server is not None and probes:
            board, probes = _only(probes), None
        report = run_sweep(
            config, expand(config), server=server, probes=probes, asked_for_board=True, served_board=board
        )
        job = report.job_id
    with connected(server) as client:
        print_as(as_json, client.calibration(job), print_calibration)
    if report:
        finish(report)
