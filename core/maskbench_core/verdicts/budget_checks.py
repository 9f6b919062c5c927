"""Budgets that guard nothing, and budgets that a commit has loosened."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from maskbench_core.errors import BadInputError, unknown
from maskbench_core.reading import values
from maskbench_core.records.metrics import METRICS, TRACKED_METRICS, metrics_on
from maskbench_core.records.specs import RunSpec
from maskbench_core.sweeps.budgets import Budget, Rule, allowed, rule_for
from maskbench_core.sweeps.sources.table import source_of
from maskbench_core.verdicts.measurements import Measured, Side

_NAMED_CASES = 3


def idle_budget(budgets: Sequence[Budget], cases: Sequence[RunSpec], source: str) -> BadInputError | None:
    """What is wrong with the first budget that matches no case, or that names something no case has."""
    for number, budget in enumerate(budgets, 1):
        for key, message in _faults(budget, cases):
            return BadInputError(message, key=f"budget[{number}]{key}", source=source)
    return None


def _faults(budget: Budget, cases: Sequence[RunSpec]) -> Iterator[tuple[str, str]]:
    for key in ("family", "variant", "profile"):
        spelt = {values.name(name): name for name in {getattr(case, key) for case in cases}}
        for pattern in getattr(budget, key) or ():
            if not any(fnmatchcase(name, pattern) for name in spelt):
                is_function = key == "variant" and any(case.family == "function" for case in cases)
                kind, typed = ("function", pattern.replace("-", "_")) if is_function else (key, pattern)
                yield f".{kind}", f"matches no case: {unknown(kind, typed, spelt.values())}"
    parameters = {name for case in cases for name in case.params}
    for name in budget.params.keys() - parameters:
        yield f".params.{name}", f"matches no case: {unknown('parameter', name, parameters)}"
    measured = sorted({case.shares for case in cases})
    if budget.shares and set(budget.shares).isdisjoint(measured):
        yield ".shares", f"matches no case; the cases have {values.compact(measured)} shares"
    if not (covered := [case for case in cases if budget.covers(case)]):
        yield "", "no case matches all of its filters"
    operations = {each for case in covered for each in source_of(case).operations_of(case)}
    for name in (each for each in budget.operation or () if each not in operations):
        yield ".operation", f"matches no case: {unknown('operation', name, operations)}"
    given = metrics_on({case.target for case in covered})
    if not any(name in given and METRICS[name].operation in (None, *operations) for name in budget.metric):
        yield ".metric", f"none of the cases that it covers has {' or '.join(budget.metric)}"


def loosened_budgets(base: Side, head: Side) -> list[str]:
    """A sentence for each allowance that the head widens, with its old and its new value."""
    if not (base.runs and head.runs):
        return []
    notes = []
    if base.pinned and base.pinned != head.pinned:
        notes.append(f"the pinned release from {base.pinned} to {head.pinned or 'none'}")
    if list(base.budgets) == list(head.budgets):
        return notes
    labels: dict[str, list[str]] = defaultdict(list)
    for run in head.runs:
        for change in _loosenings(base, head, run):
            labels[change].append(run.case.label)
    for change, cases in labels.items():
        named = list(dict.fromkeys(cases))
        more = f" and {len(named) - _NAMED_CASES} more" if len(named) > _NAMED_CASES else ""
        scope = "every case" if len(cases) == len(head.runs) else "; ".join(named[:_NAMED_CASES]) + more
        notes.append(f"{change}, for {scope}")
    return notes


def _loosenings(base: Side, head: Side, run: Measured) -> Iterator[str]:
    for metric in TRACKED_METRICS:
        if (value := run.value(metric)) is None:
            continue
        old, new = (rule_for(side.budgets, run.result, metric) for side in (base, head))
        for key in ("rise", "drop", *["drift"] * bool(base.pinned)):
            before, after = getattr(old, key), getattr(new, key)
            if allowed(after, value) > allowed(before, value):
                yield f"the {key} of {metric} from {before} to {after}"
        if old.limit is not None and (new.limit is None or new.limit > old.limit):
            yield f"the limit of {metric} from {_limit(old)} to {_limit(new)}"


def _limit(rule: Rule) -> str:
    return "none" if rule.limit is None else str(rule.limit)
