"""Which functions account for the difference between two runs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from maskbench_core.analyses.profiling import (
    PROFILE_ARTIFACT,
    SIZES_ARTIFACT,
    Call,
    FunctionSizes,
    RunProfile,
    source_name,
)
from maskbench_core.model import Record
from maskbench_core.records.metrics import TrackedMetric

_WORD_BYTES = 4

#: Gives a run's artifact by the run's id and the name, or None if there is none.
ArtifactReader = Callable[[int, str], bytes | None]
#: Each function's own part of a metric or of another figure.
Costs = dict[str, Counter[str]]
ATTRIBUTED_METRICS: tuple[TrackedMetric, ...] = ("cycles", "random_bytes", "code_bytes", "stack_bytes")
#: Figures of `Costs` that are no metrics: `FunctionSize.contents`, and the cycles spent waiting for a mask.
CONTENTS, WAITING = "contents", "waiting"


class FunctionChange(Record):
    """A function's own part of a metric, without its callees'. For the stack that is its frame."""

    function: str
    metric: TrackedMetric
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
        calls = [(parsed := RunProfile.model_validate_json(profile)).tree]
        for call in calls:
            own = call.rng_wait_cycles - sum(child.rng_wait_cycles for child in call.children)
            costs[WAITING][source_name(call.name)] += own
            calls += call.children
        for cost in parsed.functions:
            costs["cycles"][source_name(cost.name)] += cost.self_cycles
            costs["random_bytes"][source_name(cost.name)] += cost.self_random_words * _WORD_BYTES
    if sizes := read(run_id, SIZES_ARTIFACT):
        for size in FunctionSizes.model_validate_json(sizes).items:
            name = source_name(size.name)
            costs["code_bytes"][name] += size.code_bytes
            costs[CONTENTS][name] += size.contents
            if name in costs.get("cycles", ()):
                costs["stack_bytes"][name] = max(costs["stack_bytes"][name], size.frame_bytes)
    return dict(costs)


def function_changes(base: Costs, head: Costs) -> list[FunctionChange]:
    """TrackedMetric by metric, the largest change first."""
    changes = []
    for metric in [metric for metric in ATTRIBUTED_METRICS if metric in base and metric in head]:
        before, after = base[metric], head[metric]
        changed = [
            FunctionChange(function=name, metric=metric, base=before[name], head=after[name])
            for name in sorted(before.keys() | after.keys())
            if before[name] != after[name]
        ]
        changes += sorted(changed, key=lambda change: -abs(change.delta))
    return changes


def renamed_functions(
    base: Mapping[str, Mapping[str, int]], head: Mapping[str, Mapping[str, int]]
) -> dict[str, str]:
    """Old names with their new ones, where the contents are the same."""
    old, new = base.get(CONTENTS, {}), head.get(CONTENTS, {})
    appeared = {contents: name for name, contents in new.items() if contents and name not in old}
    return {
        name: appeared[contents] for name, contents in old.items() if name not in new and contents in appeared
    }


def responsible(
    changes: Sequence[FunctionChange],
    metric: TrackedMetric,
    delta: int,
    explained: Mapping[tuple[TrackedMetric, str], int],
) -> str | None:
    """The function that moved furthest in the direction of the whole, beyond what is `explained`."""
    moved = {
        each.function: (each.delta - explained.get((metric, each.function), 0)) * delta
        for each in changes
        if each.metric == metric
    }
    return max((name for name in moved if moved[name] > 0), key=moved.__getitem__, default=None)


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
