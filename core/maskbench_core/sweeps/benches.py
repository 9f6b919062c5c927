"""The way back from a run to a config."""

from maskbench_core.analyses.table import ANALYSES
from maskbench_core.records.specs import RunSpec
from maskbench_core.sweeps.config import Bench
from maskbench_core.sweeps.sources.table import source_of


def bench_of(spec: RunSpec) -> Bench:
    """The bench that expands to this run alone, given the files of the config that it came from."""
    source = source_of(spec)
    keys = {"shares", "rng", "target", "seed", "max_cycles", "repeats", "synthesis", *ANALYSES}
    fields = spec.model_dump(include=keys | {"toolchain", "flags"} if source.is_compiled else keys)
    if not spec.runs_on.is_circuit:
        fields["profile"] = [spec.profile_file or spec.profile]
    return Bench.model_validate(fields | (source.keys_of(spec) or {}))
