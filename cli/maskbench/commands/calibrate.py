"""`maskbench calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from maskbench.commands.jobs import connected
from maskbench.commands.run import AsJson, Probes, Server, finish, run_sweep
from maskbench.terminal import Column, print_json, print_line, print_table

if TYPE_CHECKING:
    from maskbench_core.sweeps.calibration import Calibration


def _show(calibration: "Calibration") -> None:
    probes = ", ".join(board.probe for board in calibration.boards) or "no board"
    print_line(f"The cycle model against {probes} as {calibration.profile}", "bold")
    heading = "measured" if calibration.provenance == "measured" else "virtual board"
    for kind, digits in (("rule", 2), ("gadget", 0)):
        if not (rows := [row for row in calibration.rows if row.kind == kind]):
            continue
        modelled, board = (
            ["-" if (value := getattr(row, name)) is None else f"{value:,.{digits}f}" for row in rows]
            for name in ("modelled", "board")
        )
        columns = [
            Column(kind, [row.name for row in rows]),
            Column("modelled", modelled, numeric=True),
            Column(heading, board, numeric=True),
            Column(
                "error", ["-" if row.error is None else f"{row.error:+z.1%}" for row in rows], numeric=True
            ),
            Column("instructions", [row.code or "" for row in rows], optional=True),
        ]
        print_table(columns if kind == "rule" else columns[:-1])
        if kind in calibration.mean_error:
            errors = calibration.mean_error[kind], calibration.worst_error[kind]
            print_line("mean absolute error {:.2%}, worst {:.2%}\n".format(*errors))
    for failure in dict.fromkeys(row.failure for row in calibration.rows if row.failure):
        print_line(failure, "red")
    if any(board.virtual for board in calibration.boards):
        print_line(
            "A virtual probe leads to the emulator, so this compares the model with a model.", "yellow"
        )


def calibrate(
    profile: Annotated[
        str | None, typer.Option(metavar="P", help="The board's profile, or its file. Default: stm32l4r5.")
    ] = None,
    probes: Probes = None,
    job: Annotated[
        int | None, typer.Option(min=0, max=1 << 53, help="Show this earlier calibration, and run nothing.")
    ] = None,
    as_json: AsJson = False,
    server: Server = None,
) -> None:
    """Time each rule of the cycle model, and some gadgets, on a board. Overwrites its flash."""
    from maskbench_core.chips.boards import read_profile
    from maskbench_core.reading.attachments import is_path
    from maskbench_core.sweeps.calibration import calibration_config
    from maskbench_core.sweeps.config import DEFAULT_PROFILE
    from maskbench_core.sweeps.expansion import expand

    report = None
    if job is None:
        chip = read_profile(profile := profile or DEFAULT_PROFILE)
        config = calibration_config(
            chip, Path(profile).expanduser().read_bytes() if is_path(profile) else None
        )
        report = run_sweep(config, expand(config), server=server, probes=probes, asked_for_board=True)
        job = report.job_id
    with connected(server) as client:
        calibration = client.calibration(job)
    if as_json:
        print_json(calibration.model_dump(mode="json"))
    else:
        _show(calibration)
    if report:
        finish(report)
