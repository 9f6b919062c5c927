"""When a leakage test makes a commit's finding."""

from maskbench_core.leakage import Place
from maskbench_core.results import Result

_NAMED = 5


def _leaking(result: Result | None) -> list[str]:
    return result.leakage.leaking if result and result.leakage else []


def _where(place: Place) -> str:
    return f"{place.text} in {place.function}" + (f" at {place.file}:{place.line}" if place.file else "")


def new_leaks(base: Result | None, head: Result) -> tuple[str | None, list[str]]:
    """In words and as a list: functions that leak under a model under which they did not at the base."""
    if head.error:
        is_known = base and base.status == "ok" and base.error
        return None if is_known else f"its leakage cannot be assessed: {head.error}", []
    new = [probe for probe in _leaking(head) if probe not in _leaking(base)]
    if not (new and head.leakage):
        return None, []
    places = [
        *((leak, leak.model, leak.t) for leak in head.leakage.leaks),
        *((each, each.kind, each.t) for each in head.leakage.timing if each.depends_on == "secret"),
    ]
    examples = (
        f", such as {_where(place)} ({kind}, |t| = {abs(t):,.0f})"
        for place, kind, t in places
        if f"{place.function}/{kind}" in new
    )
    more = f" and {len(new) - _NAMED} more" if len(new) > _NAMED else ""
    return f"new in {', '.join(new[:_NAMED])}{more}{next(examples, '')}", new
