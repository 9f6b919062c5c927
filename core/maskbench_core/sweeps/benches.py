"""The way back from a run to a config."""

from typing import Any

from maskbench_core.records.specs import RunSpec
from maskbench_core.sweeps.config import Bench


def bench_of(spec: RunSpec) -> Bench:
    """The bench that expands to this run alone, given the files of the config that it came from."""
    fields: dict[str, Any] = spec.model_dump(
        include={"shares", "rng", "target", "seed", "max_cycles", "repeats", "synthesis", "leakage"}
    )
    if spec.target != "rtl":
        fields["profile"] = [spec.profile_file or spec.profile]
    if spec.prebuilt:
        return Bench.model_validate(fields | {"elf": spec.prebuilt.file, "call": spec.prebuilt.call})
    fields |= {"toolchain": spec.toolchain, "flags": spec.flags}
    if spec.own_code:
        return Bench.model_validate(fields | spec.own_code.model_dump())
    named = {"family", "params", "bindings", "vectors", "variant_folders", "firmware"}
    return Bench.model_validate(fields | spec.model_dump(include=named) | {"variants": spec.variant})
