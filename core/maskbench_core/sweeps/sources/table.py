"""The table of the sources of code."""

from typing import Any

from maskbench_core.records.specs import RunSpec
from maskbench_core.sweeps.sources.build import BuildSource
from maskbench_core.sweeps.sources.elf import ElfSource
from maskbench_core.sweeps.sources.family import FamilySource
from maskbench_core.sweeps.sources.function import FunctionSource
from maskbench_core.sweeps.sources.protocol import Source
from maskbench_core.sweeps.sources.scheme import SchemeSource

SOURCES: dict[str, type[Source[Any]]] = {
    each.name: each for each in (FamilySource, FunctionSource, SchemeSource, ElfSource, BuildSource)
}


def source_of(spec: RunSpec) -> type[Source[Any]]:
    """The catalogue comes last, since every run has a family."""
    return next(each for each in reversed(SOURCES.values()) if each.keys_of(spec))


def brings_code(spec: RunSpec) -> bool:
    """Whether a compiler reads the user's text, and so must be confined."""
    return not spec.runs_on.is_circuit and source_of(spec).brings_code(spec)
