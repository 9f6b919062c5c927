"""`maskbench boards`."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from maskbench.commands.jobs import print_records, print_rows
from maskbench.commands.run import AsJson, Server
from maskbench.terminal import EXIT_CANNOT_RUN, print_line, say
from maskbench_core.errors import BadInputError

if TYPE_CHECKING:
    from maskbench_core.boards import BoardStatus, ProbeChoice

_NONE_AT_SERVER = "no worker has a board; start one with `maskbench worker --server URL --probe ID`"


def _checked(choice: "ProbeChoice") -> "BoardStatus":
    from maskbench_core.boards import BoardError, known_profiles
    from maskbench_worker.board.check import check_board
    from maskbench_worker.board.inspection import inspect

    candidates = known_profiles(choice)
    status = inspect(choice, candidates, heeds_quarantine=False)
    if status.condition != "ready":
        return status
    profile = choice.profile or next(each for each in candidates if each.name == status.profiles[0])
    try:
        check_board(choice.probe, profile)
    except BoardError as error:
        return status.model_copy(update={"condition": error.condition or "failing", "reason": str(error)})
    say(f"{choice.probe} passed the self-test as {profile.name}")
    return status.model_copy(update={"failures": 0})


def _local_boards(probes: list[str] | None, check: bool) -> list["BoardStatus"]:
    from maskbench_core.boards import ProbeChoice, known_profiles, probe_choices
    from maskbench_worker.board.inspection import inspect
    from maskbench_worker.board.probes import attached_probes

    choices = probe_choices(probes)
    if check:
        if not choices:
            raise BadInputError(
                "it overwrites the board's flash, so name the board with --probe", key="--check"
            )
        return [_checked(choice) for choice in choices]
    named = {choice.probe.lower() for choice in choices}
    others = [] if probes else [each.unique_id for each in attached_probes()]
    choices += [ProbeChoice(each) for each in others if each.lower() not in named]
    return [inspect(choice, known_profiles(choice)) for choice in choices]


def _show(found: Sequence["BoardStatus"], server: str | None) -> None:
    from maskbench_core.profiles import profile_names

    def state(board: "BoardStatus") -> str:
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


def boards(
    probes: Annotated[
        list[str] | None,
        typer.Option(
            "--probe", metavar="ID[=PROFILE]", help="Only this one, which may be remote: or virtual:."
        ),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Overwrite its flash with the self-test, and lift a quarantine.")
    ] = False,
    as_json: AsJson = False,
    server: Server = None,
) -> None:
    """List the attached probes and their chips, or a server's. Exits 3 if none is ready."""
    found: Sequence[BoardStatus]
    if server is None:
        from maskbench_worker.board.probes import NO_PROBE

        found, if_none = _local_boards(probes, check), NO_PROBE
    elif probes or check:
        raise BadInputError(
            "--probe and --check are for the machine that the board is attached to", key="--server"
        )
    else:
        from maskbench.client import Client

        with Client(server) as client:
            found, if_none = client.boards(), _NONE_AT_SERVER
    if as_json:
        print_records(found)
    elif found:
        _show(found, server)
    if not found:
        say(if_none)
    is_ready = [each.condition == "ready" and getattr(each, "alive", True) for each in found]
    if not (all(is_ready) if check else any(is_ready)):
        raise typer.Exit(EXIT_CANNOT_RUN)
