"""What a masked scheme takes from its own run at one share, which also has the unmasked operations."""

from collections.abc import Callable

from maskbench_core.records.metrics import Metrics, of_operations
from maskbench_core.records.results import Result
from maskbench_core.records.specs import RunSpec
from maskbench_worker.failure import RunFailedError
from maskbench_worker.subjects.subject import Subject


def baseline_metrics(
    spec: RunSpec, subject: Subject, cycles: int, run: Callable[[RunSpec], Result]
) -> Metrics:
    """The seeds are the same, so both runs work on the same inputs under the same keys."""
    if spec.shares == 1:
        return Metrics(unmasked_cycles=cycles, overhead=1.0)
    unmasked = run(subject.borrowed_baseline or spec.at_one_share())
    if unmasked.cycles is None:
        raise RunFailedError(unmasked.status, f"at one share: {unmasked.error}")
    overhead = Metrics(unmasked_cycles=unmasked.cycles, overhead=round(cycles / unmasked.cycles, 4))
    if subject.borrowed_baseline or not (scheme := subject.scheme):
        return overhead
    others = Metrics.model_validate(unmasked.model_dump(include=set(scheme.other_operations)))
    return others | of_operations(unmasked.operations or {}) | overhead
