"""Writes benches of one run each as few benches, which expand to the same runs."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from maskbench_core.reading.values import unique
from maskbench_core.sweeps.config import Bench

_Keys = dict[str, Any]
#: The keys whose values are swept. A parameter's is `params.NAME`.
_AXES = ("shares", "rng", "seed", "profile", "toolchain", "target", "opt", "variants")


def _flat(bench: Bench) -> _Keys:
    keys = bench.model_dump(mode="json", exclude_defaults=True) | bench.model_dump(include={"rng", "seed"})
    keys |= {f"params.{name}": values for name, values in keys.pop("params", {}).items()}
    if flags := keys.pop("flags", None):
        keys |= {"opt": [flags[0][1:]], "flags": flags[1:]} if flags[0].startswith("-O") else {"flags": flags}
    return keys | bench.model_dump(include={"profile", "target"})


def _nested(keys: _Keys) -> Bench:
    params = {key.removeprefix("params."): value for key, value in keys.items() if key.startswith("params.")}
    others = {key: value for key, value in keys.items() if not key.startswith("params.")}
    return Bench.model_validate(others | {"params": params})


def _joined(benches: Sequence[_Keys], axis: str) -> Iterator[_Keys]:
    """Two products that differ along one axis are one product."""
    alike: dict[str, list[_Keys]] = {}
    for bench in benches:
        alike.setdefault(json.dumps(bench | {axis: axis in bench}, sort_keys=True), []).append(bench)
    for first, *others in alike.values():
        values = [value for each in (first, *others) for value in each.get(axis, ())]
        yield first | ({axis: unique(values)} if values else {})


def merged(benches: Sequence[Bench]) -> list[Bench]:
    flat = list(map(_flat, benches))
    for axis in (*_AXES, *sorted({key for each in flat for key in each if key.startswith("params.")})):
        flat = list(_joined(flat, axis))
    return list(map(_nested, flat))
