"""The plan of the user's own function."""

from pathlib import Path

from maskbench_core.chips.profiles import Profile
from maskbench_core.records.specs import OwnCode, RunSpec
from maskbench_worker.build.plan import Plan, Unit
from maskbench_worker.build.planner import Planner, define_flags


def plan_own_code(firmware: Path, spec: RunSpec, profile: Profile, code: OwnCode, tree: Path) -> Plan:
    """`tree` holds the user's files."""
    planner = Planner(firmware, spec, profile)
    includes = (*map(Path, code.includes), *planner.foreign_includes)
    flags = (*spec.flags, *define_flags(planner.masking | code.defines))
    own = [Unit(tree, Path(source), includes, flags, untrusted=True) for source in code.sources]
    entry_points = [code.function, *code.names]
    return Plan([*planner.runtime(), *own], planner.layout(), entry_points)
