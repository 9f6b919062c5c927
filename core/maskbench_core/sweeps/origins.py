"""Tells apart the runs of a sweep that have the same names and come from different files."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from maskbench_core.records.specs import RunSpec
from maskbench_core.sweeps.sources.table import source_of

Item = TypeVar("Item")
_MOST_NAMES = 3


def with_origins(runs: Sequence[RunSpec]) -> list[RunSpec]:
    code = distinctive(runs, lambda run: (run.family, run.variant, *sorted(run.bindings.items())), code_names)
    chips = distinctive(runs, lambda run: run.profile, lambda run: _given(run.profile_file))
    return [
        run.model_copy(update={"origin": origin_label(names)}) if (names := of_code + of_chip) else run
        for run, of_code, of_chip in zip(runs, code, chips, strict=True)
    ]


def _given(*names: str | None) -> tuple[str, ...]:
    return tuple(filter(None, names))


def code_names(run: RunSpec) -> tuple[str, ...]:
    return _given(*source_of(run).origin_of(run))


def distinctive(
    runs: Sequence[Item],
    name_of: Callable[[Item], Hashable],
    parts_of: Callable[[Item], tuple[str, ...]],
) -> list[list[str]]:
    """For each run, its parts that not every run of its name has."""
    namesakes = defaultdict(set)
    for run in runs:
        namesakes[name_of(run)].add(parts_of(run))
    shared = {}
    for name, all_parts in namesakes.items():
        sets = set(map(frozenset, all_parts))
        # Where two differ only in the order of their sources or folders, all of them must show.
        shared[name] = frozenset.intersection(*sets) if len(sets) == len(all_parts) else frozenset()
    return [[part for part in parts_of(run) if part not in shared[name_of(run)]] for run in runs]


def origin_label(names: list[str]) -> str:
    if len(names) <= _MOST_NAMES:
        return " ".join(names)
    digest = hashlib.sha256(repr(names).encode()).hexdigest()[:6]
    return f"{names[0]} and {len(names) - 1} more #{digest}"
