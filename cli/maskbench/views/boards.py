"""Chips, boards, and how the cycle model compares with a board."""

import shlex
from collections.abc import Sequence

from maskbench.terminal import Column, print_line, print_rows, print_table
from maskbench_core.chips.boards import BoardStatus
from maskbench_core.chips.profiles import Profile, profile_names
from maskbench_core.sweeps.calibration import Calibration


def print_profiles(known: list[Profile]) -> None:
    print_table(
        [
            Column("profile", [each.name for each in known]),
            Column("MHz", [f"{each.clock_hz / 1e6:g}" for each in known], numeric=True),
            Column("wait states", [str(each.flash_wait_states) for each in known], numeric=True),
            Column("RAM KiB", [str(sum(bank.size for bank in each.ram) >> 10) for each in known], True),
            Column("description", [each.description for each in known], optional=True),
        ]
    )


def print_boards(found: Sequence[BoardStatus], server: str | None) -> None:
    def state(board: BoardStatus) -> str:
        if not getattr(board, "alive", True):
            return "offline"
        return "running" if getattr(board, "running", None) else board.condition.replace("_", " ")

    rows = [
        [each.probe, state(each), each.chip, ", ".join(each.profiles), each.description] for each in found
    ]
    print_rows(["probe", "state", "chip", "profiles", "description"], rows, "")
    for board in found:
        if board.reason:
            print_line(board.reason, "yellow")
        elif board.profiles:
            profile = board.profiles[0] if board.profiles[0] in profile_names() else "FILE"
            where = ["--server", server] if server else ["--probe", board.probe]
            command = ["maskbench", "run", "a2b", "--target", "board", "--profile", profile, *where]
            print_line(f"To run on it, overwriting its flash: {shlex.join(command)}", "dim")


def print_calibration(calibration: Calibration) -> None:
    probes = ", ".join(board.probe for board in calibration.boards) or "no board"
    print_line(f"The cycle model against {probes} as {calibration.profile}", "bold")
    is_virtual = any(board.virtual for board in calibration.boards)
    heading = "measured" if calibration.provenance == "measured" else "virtual " * is_virtual + "board"
    for kind, digits in (("rule", 2), ("gadget", 0)):
        if not (rows := [row for row in calibration.rows if row.kind == kind]):
            print_line(calibration.summaries[kind])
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
        if len(calibration.boards) > 1:
            columns.insert(1, Column("probe", [row.probe or "-" for row in rows]))
        print_table(columns if kind == "rule" else columns[:-1])
        print_line(f"{calibration.summaries[kind]}\n")
    for failure in dict.fromkeys(row.failure for row in calibration.rows if row.failure):
        print_line(failure, "red")
    if is_virtual:
        print_line(
            "A virtual probe leads to the emulator, so this compares the model with a model.", "yellow"
        )
