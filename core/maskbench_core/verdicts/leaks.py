"""When a leakage test makes a commit's finding."""

from collections.abc import Callable, Collection, Iterator

from maskbench_core.analyses.leakage.report import LeakageReport
from maskbench_core.verdicts.attribution import Costs, renamed_functions
from maskbench_core.verdicts.leakage_tests import Leaking, Tested, weakenings
from maskbench_core.verdicts.measurements import Measured

_NAMED = 5


def _leaks(*runs: Measured | None) -> list[Leaking]:
    return [leak for run in runs if run and run.tested for leak in run.tested.leaks]


def _is_unassessed(run: Measured | None) -> bool:
    """The error may be another analysis's."""
    return bool(run and run.result.is_unassessed and run.tested and run.tested.leaking is None)


def _examples(report: LeakageReport | None, probes: Collection[str]) -> Iterator[str]:
    if report is None:
        return
    places = [
        *((leak, leak.model, leak.t) for leak in report.leaks),
        *((each, each.kind, each.t) for each in report.timing if each.depends_on == "secret"),
    ]
    for place, kind, t in places:
        if f"{place.function}/{kind}" in probes:
            yield f", such as {place.in_words} ({kind}, |t| = {abs(t):,.0f})"


def new_leaks(
    base: Measured | None, head: Measured, known: Collection[Leaking], costs: Callable[[int], Costs]
) -> tuple[str | None, list[str]]:
    """In words and by name: what leaks under the head's or an earlier test, and took more probes before."""
    old, runs = {*known, *_leaks(base, base and base.redrawn)}, (head, *head.retests)
    if base and base.is_ok and not old.issuperset(_leaks(*runs)):
        functions = renamed_functions(costs(base.run_id), costs(head.run_id))
        old |= {leak.renamed(functions) for leak in old}
    new = [leak for leak in _leaks(*runs) if leak not in old]
    if not new:
        is_news = _is_unassessed(head) and not _is_unassessed(base)
        return f"its leakage cannot be assessed: {head.result.error}" if is_news else None, []
    names = list(dict.fromkeys(leak.name for leak in new))
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    example = next((each for run in runs for each in _examples(run.result.leakage, names)), "")
    return f"new in {', '.join(names[:_NAMED])}{more}{example}{_caveat(base, head, {*new}, old)}", names


def _caveat(base: Measured | None, head: Measured, new: set[Leaking], old: set[Leaking]) -> str:
    if new.isdisjoint(_leaks(head)):
        return "; only the earlier test shows it"
    if all(leak._replace(probes=2) in old for leak in new):
        return "; it took two probes before, and now one is enough"
    if base is None or not base.is_ok or not new.isdisjoint(_leaks(*head.retests)):
        return ""
    is_alike = (
        base.result.leakage and base.tested and head.tested and base.tested.is_as_strong_as(head.tested)
    )
    return "" if is_alike else "; the base had no such test, so the leak may be older"


def _old_test_fits(old: Tested, head: Measured) -> bool:
    """Whether the head's code could be put to it, or did not have to be."""
    ran = [run.tested for run in (head, *head.retests) if run.tested and run.tested.leaking is not None]
    return old.leaking is None or any((each.secrets, each.names) == (old.secrets, old.names) for each in ran)


def why_weakened(base: Measured | None, head: Measured) -> str | None:
    """How the head's leakage test covers less than the base's."""
    if base is None or (old := base.tested) is None:
        return None
    return ", ".join(weakenings(old, head.tested, old_test_fits=_old_test_fits(old, head))) or None


def why_unchecked(base: Measured | None, head: Measured) -> str | None:
    """Why a head without a finding has not passed the leakage test either."""
    if _is_unassessed(head):
        return f"its leakage cannot be assessed, here or at the base: {head.result.error}"
    old, new = base and base.tested, head.tested
    if not (base and old and new) or base.result.image_hash == head.result.image_hash:
        return None
    lost = [name for name in old.names if name not in new.names]
    is_widened = new.test.within is None and lost == [old.test.within]
    if not lost or is_widened or _old_test_fits(old, head):
        return None
    return (
        f"the base's leakage test names {', '.join(lost)}, which the head has renamed or removed while it "
        "changed the code; rename it in a commit of its own"
    )
