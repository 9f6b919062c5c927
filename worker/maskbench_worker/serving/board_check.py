"""Tests a board on its own: flashes the smallest image there is, and runs its self-test."""

from collections.abc import Sequence

import tomli_w

from maskbench_core.chips.boards import BoardError, BoardStatus, Condition, ProbeChoice
from maskbench_core.chips.profiles import GENERIC_PLATFORM, Profile
from maskbench_core.records.targets import BOARD
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_worker.execute import execute
from maskbench_worker.targets.board import health
from maskbench_worker.targets.board.inspection import inspect

_SOURCE = b"int nothing(void) { return 0; }\n"


def check_board(probe: str, profile: Profile) -> None:
    """Raises BoardError. A board that passes is let out of quarantine."""
    bench = {
        "function": "nothing",
        "sources": "nothing.c",
        "shares": 1,
        "profile": "board.toml",
        "rng": "prng" if profile.platform == GENERIC_PLATFORM else "trng",
        "target": BOARD.name,
    }
    written = tomli_w.dumps(profile.model_dump(exclude_none=True)).encode()
    sweep = expand(parse_config({"bench": bench, "files": {"nothing.c": _SOURCE, "board.toml": written}}))
    result = execute(sweep.runs[0], sweep.blobs, probe=probe).result
    if result.status != "ok":
        condition: Condition | None = "not_set_up" if result.status == "build_failed" else None
        raise BoardError(f"the self-test ended as {result.status}: {result.error}", condition)
    health.record_success(probe)


def checked(choice: ProbeChoice, candidates: Sequence[Profile]) -> BoardStatus:
    """The board is `ready` only if it passed."""
    status = inspect(choice, candidates, heeds_quarantine=False)
    if status.condition != "ready":
        return status
    profile = choice.profile or next(each for each in candidates if each.name == status.profiles[0])
    try:
        check_board(choice.probe, profile)
    except BoardError as error:
        if (condition := error.condition or "failing") == "failing":
            health.record_failed_check(choice.probe, str(error))
        return status.model_copy(update={"condition": condition, "reason": str(error)})
    return status.model_copy(update={"failures": 0})
