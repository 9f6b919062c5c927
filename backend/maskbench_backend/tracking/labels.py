"""What the series of a project, or the cases of a comparison, are called."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from maskbench_backend.models import Setup
from maskbench_backend.reports.dimensions import phrase
from maskbench_backend.reports.labels import labels_of
from maskbench_backend.tracking.models import SeriesLabels
from maskbench_core.verdicts.measurements import Case, Environment

_CONDITIONS = ("provenance", "target", "profile", "rng", "toolchain", "flags", "model")


def series_labels(subjects: Sequence[tuple[Case, Environment, bool]]) -> list[SeriesLabels]:
    """Each comes with whether it has numbers."""
    found: list[dict[str, Any]] = []
    facts, alike = [], defaultdict(list)
    for case, environment, has_numbers in subjects:
        setup = Setup(**dict(case), **dict(environment), order=case.shares - 1)
        labels = labels_of(setup, "", has_numbers)
        conditions = [*(phrase(each, labels.at) for each in _CONDITIONS), f"seed {environment.seed}"]
        details = " ".join(f"{key}={value}" for key, value in sorted(case.details.items()))
        chip = environment.profile_hash and f"{environment.profile} as {environment.profile_hash[:6]}"
        facts.append([*conditions, details, f"workload {case.workload}", chip or ""])
        alike[case.label].append(facts[-1])
        found.append(
            {
                "case": case.label,
                "source": labels.source,
                "conditions": _joined(conditions),
                "virtual_board": environment.is_virtual_board and has_numbers,
            }
        )
    return [
        SeriesLabels(**each, distinct=_joined([each["case"], *_telling(own, alike[each["case"]])]))
        for each, own in zip(found, facts, strict=True)
    ]


def _joined(parts: Sequence[str]) -> str:
    return ", ".join(filter(None, parts))


def _telling(own: list[str], alike: list[list[str]]) -> list[str]:
    """The last fact, the profile's hash, counts only where nothing else tells two apart."""
    is_needed = any(each[:-1] == own[:-1] and each != own for each in alike)
    return [
        fact
        for place, fact in enumerate(own if is_needed else own[:-1])
        if any(each[place] != fact for each in alike)
    ]
