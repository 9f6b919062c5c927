"""Which functions account for the difference between two runs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from maskbench_core.model import Record
from maskbench_core.profiling import PROFILE_ARTIFACT, Call, RunProfile, source_name
from maskbench_core.tracking.budgets import Metric

SIZES_ARTIFACT = "sizes.json"
_WORD_BYTES = 4

#: Gives a run's artifact by the run's id and the name, or None if there is none.
ArtifactReader = Callable[[int, str], bytes | None]
Costs = dict[Metric, Counter[str]]


class FunctionSize(Record):
    name: str
    code_bytes: int
    #: Its own pushes and constant stack adjustments, without its callees'.
    frame_bytes: int


class FunctionSizes(Record):
    items: list[FunctionSize]


class FunctionChange(Record):
    """A function's own part of a metric, without its callees'. For the stack that is its frame."""

    function: str
    metric: Metric
    base: int
    head: int

    @property
    def delta(self) -> int:
        return self.head - self.base


class CallDifference(Record):
    """A function as reached by one chain of callers, on both sides. An absent side has zeros."""

    name: str
    base_cycles: int
    head_cycles: int
    base_self_cycles: int
    head_self_cycles: int
    base_random_words: int
    head_random_words: int
    #: By name, so that the two sides line up.
    children: list["CallDifference"]


def costs_by_function(read: ArtifactReader, run_id: int) -> Costs:
    """The compiler's clones of a function count as that function."""
    costs: Costs = defaultdict(Counter)
    if profile := read(run_id, PROFILE_ARTIFACT):
        for cost in RunProfile.model_validate_json(profile).functions:
            costs["cycles"][source_name(cost.name)] += cost.self_cycles
            costs["random_bytes"][source_name(cost.name)] += cost.self_random_words * _WORD_BYTES
    if sizes := read(run_id, SIZES_ARTIFACT):
        for size in FunctionSizes.model_validate_json(sizes).items:
            name = source_name(size.name)
            costs["code_bytes"][name] += size.code_bytes
            if name in costs.get("cycles", ()):
                costs["stack_bytes"][name] = max(costs["stack_bytes"][name], size.frame_bytes)
    return dict(costs)


def function_changes(base: Costs, head: Costs) -> list[FunctionChange]:
    """Metric by metric, the largest change first."""
    changes = []
    for metric in [metric for metric in head if metric in base]:
        before, after = base[metric], head[metric]
        changed = [
            FunctionChange(function=name, metric=metric, base=before[name], head=after[name])
            for name in sorted(before.keys() | after.keys())
            if before[name] != after[name]
        ]
        changes += sorted(changed, key=lambda change: -abs(change.delta))
    return changes


def responsible(changes: Sequence[FunctionChange], metric: Metric, delta: int) -> str | None:
    """The function that moved furthest in the direction of the whole."""
    along = (each for each in changes if each.metric == metric and each.delta * delta > 0)
    return next((each.function for each in along), None)


def call_difference(base: Sequence[Call], head: Sequence[Call]) -> CallDifference:
    """Merges the calls that stand for one function on each side."""
    callees: dict[str, tuple[list[Call], list[Call]]] = defaultdict(lambda: ([], []))
    for side, calls in enumerate((base, head)):
        for child in (child for call in calls for child in call.children):
            callees[source_name(child.name)][side].append(child)
    return CallDifference(
        name=source_name([*head, *base][0].name),
        children=[call_difference(*sides) for _, sides in sorted(callees.items())],
        **{
            f"{side}_{figure}": sum(getattr(call, figure) for call in calls)
            for side, calls in (("base", base), ("head", head))
            for figure in ("cycles", "self_cycles", "random_words")
        },
    )
