"""What a masked KEM takes from its own run at one share, which also has the unmasked operations."""

from collections.abc import Callable, Mapping
from typing import Any

from maskbench_core.records.results import Result
from maskbench_core.records.specs import RunSpec
from maskbench_worker.failure import RunFailedError

_OTHER_OPERATIONS = ("keygen_cycles", "encaps_cycles", "key_check_cycles", "public_key_check_cycles")


def baseline_metrics(
    spec: RunSpec, metrics: Mapping[str, Any], run: Callable[[RunSpec], Result]
) -> dict[str, Any]:
    """The seeds are the same, so both runs decapsulate the same ciphertexts under the same keys."""
    if spec.shares == 1:
        return {"unmasked_cycles": metrics["cycles"], "overhead": 1.0}
    unmasked = run(spec.model_copy(update={"shares": 1, "order": 0, "bindings": {}, "leakage": None}))
    if unmasked.cycles is None:
        raise RunFailedError(unmasked.status, f"at one share: {unmasked.error}")
    return {
        "unmasked_cycles": unmasked.cycles,
        "overhead": round(metrics["cycles"] / unmasked.cycles, 4),
        **{name: getattr(unmasked, name) for name in _OTHER_OPERATIONS},
    }
