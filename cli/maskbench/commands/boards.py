"""`maskbench boards`."""

from collections.abc import Sequence
from typing import Annotated

from typer import Exit, Option

from maskbench.options import AsJson, Server, Several
from maskbench.terminal import EXIT_CANNOT_RUN, print_json, say
from maskbench.views.boards import print_boards
from maskbench_backend.models import Board
from maskbench_core.chips.boards import BoardStatus, ProbeChoice, known_profiles, probe_choices
from maskbench_core.errors import BadInputError, CannotRunError

_NONE_AT_SERVER = "no worker has a board; start one with `maskbench worker --server URL --probe ID`"


def _local_boards(choices: list[ProbeChoice], *, only_those: bool, check: bool) -> list[BoardStatus]:
    # pyOCD is slow to import, and a server's boards need none of it.
    from maskbench_worker.serving.board_check import checked
    from maskbench_worker.targets.board.inspection import inspect
    from maskbench_worker.targets.board.probes import attached_probes

    named = {choice.probe.lower() for choice in choices}
    others = [] if only_those or check else [each.unique_id for each in attached_probes()]
    choices = choices + [ProbeChoice(each) for each in others if each.lower() not in named]
    return [(checked if check else inspect)(choice, known_profiles(choice)) for choice in choices]


def _named_among(found: list[Board], choice: ProbeChoice) -> Board:
    if choice.profile:
        raise BadInputError(
            f"the worker knows its board's profile, so give {choice.probe} alone", key="--probe"
        )
    same = [each for each in found if choice.probe.lower() in (each.probe.lower(), each.id)]
    if not same:
        known = ", ".join(sorted({each.probe for each in found})) or "none"
        raise CannotRunError(f"no worker of that server has the probe {choice.probe}; they have {known}")
    if len(alive := [each for each in same if each.alive]) > 1:
        options = " or ".join(f"{each.id} ({each.worker})" for each in alive)
        raise BadInputError(f"several workers have {choice.probe}; give {options}", key="--probe")
    return (alive or same)[0]


def _as_checked(board: Board) -> Board:
    """A failure that a look at the board does not show must not read as ready."""
    if not (failure := board.last_check and board.last_check.failure):
        return board
    condition = "failing" if board.condition == "ready" else board.condition
    return board.model_copy(update={"condition": condition, "reason": failure})


def _served_boards(server: str, choices: list[ProbeChoice], *, check: bool) -> list[Board]:
    from maskbench.client.http import Client  # httpx is slow to import

    with Client(server) as client:
        found = client.boards()
        found = [_named_among(found, choice) for choice in choices] or found
        if not check:
            return found
        if offline := [each.probe for each in found if not each.alive]:
            raise CannotRunError(f"the worker of {offline[0]} is offline")
        for each in found:
            if each.running:
                say(f"{each.probe} finishes run {each.running[0]} first")
        return [_as_checked(client.check_board(each.id)) for each in found]


def command(
    probes: Annotated[
        Several,
        Option("--probe", metavar="ID[=PROFILE]", help="Only this one, which may be remote: or virtual:."),
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Overwrite its flash with the self-test, and lift a quarantine.")
    ] = False,
    as_json: AsJson = False,
    server: Server = None,
) -> None:
    # The environment names this machine's probes, not a server's.
    choices = probe_choices(probes) if probes or server is None else []
    if check and not choices:
        raise BadInputError("it overwrites the board's flash, so name the board with --probe", key="--check")
    found: Sequence[BoardStatus]
    if server is None:
        from maskbench_worker.targets.board.probes import NO_PROBE  # pyOCD is slow to import

        found, if_none = _local_boards(choices, only_those=bool(probes), check=check), NO_PROBE
    else:
        found, if_none = _served_boards(server, choices, check=check), _NONE_AT_SERVER
    for board in found:
        if check and board.condition == "ready":
            say(f"{board.probe} passed the self-test as {board.profiles[0]}")
    if as_json:
        print_json(found)
    elif found:
        print_boards(found, server)
    if not found:
        say(if_none)
    is_ready = [each.condition == "ready" and getattr(each, "alive", True) for each in found]
    if not (all(is_ready) if check else any(is_ready)):
        raise Exit(EXIT_CANNOT_RUN)
