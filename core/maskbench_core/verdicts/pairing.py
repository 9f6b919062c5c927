"""Which run of a base answers to which run of a head, and in which metrics the two can be compared."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from maskbench_core.records.metrics import RANDOMNESS_METRICS, TRACKED_METRICS, TrackedMetric
from maskbench_core.verdicts.measurements import Measured

#: The base's run and the head's.
Pair = tuple[Measured | None, Measured | None]

#: From the closest down. Benches that differ only in their analyses are told apart by those.
_LIKENESS: tuple[Callable[[Measured], object], ...] = (
    lambda run: (run.series_key, _analyses(run)),
    lambda run: (run.case_key, _details(run), repr(run.environment), _analyses(run)),
    lambda run: run.series_key,
    lambda run: (run.case_key, run.case.workload, repr(run.environment), _analyses(run)),
    lambda run: (run.case_key, run.case.workload, repr(run.environment)),
    lambda run: (run.case_key, _details(run), run.environment.model_dump_json(exclude={"seed"})),
    lambda run: (run.case_key, _details(run)),
    lambda run: run.case_key,
)


def _analyses(run: Measured) -> str:
    return repr([asked for _, asked in run.spec.analyses])


def _details(run: Measured) -> str:
    return repr({name: value for name, value in run.case.details.items() if name != "bench"})


def pair(base: Sequence[Measured], head: Sequence[Measured]) -> list[Pair]:
    """Each head run with the most similar base run, and then the base runs that are left."""
    partners: dict[int, Measured] = {}
    left = list(base)
    for key in _LIKENESS:
        if not left:
            break
        waiting = defaultdict(list)
        for run in left:
            waiting[key(run)].append(run)
        for index, run in enumerate(head):
            if index not in partners and waiting[key(run)]:
                partners[index] = waiting[key(run)].pop(0)
        left = [run for runs in waiting.values() for run in runs]
    return [*((partners.get(index), run) for index, run in enumerate(head)), *((run, None) for run in left)]


def draws_alike(base: Measured, head: Measured) -> bool:
    """Whether rejection sampling cannot tell them apart: both got the same words, or one is a circuit."""
    is_hardware = base.spec.runs_on.is_circuit or head.spec.runs_on.is_circuit
    return is_hardware or (base.spec.seed, base.spec.rng) == (head.spec.seed, head.spec.rng)


def needs_more_runs(base: Measured | None, head: Measured | None) -> bool:
    """Whether the two sides' own runs leave open what measuring them alike would show."""
    if not (base and head and base.is_ok and head.is_ok):
        return False
    is_tested_alike = base.tested is None or (
        head.tested is not None and head.tested.is_same_test(base.tested)
    )
    return not (is_tested_alike and draws_alike(base, head))


def why_no_baseline(base: Measured | None, head: Measured) -> str | None:
    if base is None:
        return "the base does not have this case"
    if not base.is_ok:
        return f"at the base it ended as {base.result.status}"
    environment = base.environment
    if draws_alike(base.redrawn or base, head):
        environment = environment.model_copy(update={"seed": head.environment.seed})
    if environment != head.environment:
        return f"a new series starts: {head.environment.differences(environment)}"
    if base.case.workload != head.case.workload:
        return f"a new series starts: workload {base.case.workload} to {head.case.workload}"
    return None


def comparable_metrics(base: Measured | None, head: Measured) -> Sequence[TrackedMetric]:
    """No chip, compiler or flag changes how much randomness code draws, so a new series hides no drop."""
    if not why_no_baseline(base, head):
        return TRACKED_METRICS
    if base and base.is_ok and base.case.workload == head.case.workload:
        return RANDOMNESS_METRICS if draws_alike(base.redrawn or base, head) else ()
    return ()
