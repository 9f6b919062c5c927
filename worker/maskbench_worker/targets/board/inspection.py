"""Looks at a probe and its chip, and says which runs they can take."""

from collections.abc import Sequence

from maskbench_core.chips.boards import VIRTUAL_PREFIX, BoardError, BoardStatus, Condition, ProbeChoice
from maskbench_core.chips.profiles import Profile
from maskbench_worker.targets.board.chips import wiring_of
from maskbench_worker.targets.board.health import health_of
from maskbench_worker.targets.board.link import Sighting, look
from maskbench_worker.targets.board.virtual.options import Options


def _expected(choice: ProbeChoice) -> Profile | None:
    is_virtual = choice.probe.lower().startswith(VIRTUAL_PREFIX)
    return choice.profile or (
        Options.parse(choice.probe[len(VIRTUAL_PREFIX) :]).profile if is_virtual else None
    )


def _of_one_board(choice: ProbeChoice, sighting: Sighting, fitting: list[Profile]) -> list[Profile]:
    """A chip's id does not tell which clock its board has."""
    if len(set(map(wiring_of, fitting))) == 1:
        return fitting
    expected = _expected(choice)
    if same := [each for each in fitting if expected and wiring_of(each) == wiring_of(expected)]:
        return same
    boards = {wiring_of(each): each.name for each in reversed(fitting)}
    options = " or ".join(f"--probe {choice.probe}={name}" for name in sorted(boards.values()))
    raise BoardError(f"{sighting.identity.name} is on several boards; say which with {options}", "not_set_up")


def inspect(
    choice: ProbeChoice, candidates: Sequence[Profile], *, heeds_quarantine: bool = True
) -> BoardStatus:
    """`candidates` are the profiles that there is work for. Writes nothing to the chip."""
    expected, health = _expected(choice), health_of(choice.probe)
    allowed = [
        each for each in candidates if not choice.profile or wiring_of(each) == wiring_of(choice.profile)
    ]
    profiles = [each for each in allowed if expected and wiring_of(each) == wiring_of(expected)]
    sighting, reason = None, None
    condition: Condition = "ready"
    try:
        sighting = look(choice.probe, expected or (allowed[0] if len(allowed) == 1 else None))
        if not allowed:
            raise BoardError(
                f"{choice.probe} was given for the profile {expected and expected.name}", "wrong_chip"
            )
        profiles = [each for each in allowed if sighting.identity.fits(each)]
        profiles = profiles and _of_one_board(choice, sighting, profiles)
        for profile in profiles or allowed:
            sighting.check(profile)
    except BoardError as error:
        condition, reason = error.condition or "unreachable", str(error)
    if heeds_quarantine and condition == "ready" and (failing := health.why_failing(choice.probe)):
        condition, reason = "failing", failing
    if heeds_quarantine and (quarantined := health.why_quarantined(choice.probe)):
        condition, reason = "quarantined", quarantined
    return BoardStatus(
        probe=choice.probe,
        condition=condition,
        reason=reason and reason[:2000],
        description=sighting.facts.description if sighting else None,
        chip=sighting.facts.chip if sighting else None,
        profiles=sorted(
            (each.name for each in profiles), key=lambda name: name != (expected and expected.name)
        ),
        virtual=sighting.facts.virtual if sighting else choice.probe.lower().startswith(VIRTUAL_PREFIX),
        failures=health.failures,
    )
