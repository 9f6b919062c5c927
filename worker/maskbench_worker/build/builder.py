"""Compiles a plan's units and links them. Images are cached by their inputs."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from maskbench_worker import cache
from maskbench_worker.build.c_library import CLibrary
from maskbench_worker.build.compiling import Compiler, EditedError, key_of
from maskbench_worker.build.linking import link
from maskbench_worker.build.own_strings import sparing_own_strings
from maskbench_worker.build.plan import Plan
from maskbench_worker.build.toolchain import Toolchain

_ATTEMPTS = 5
#: This package decides how objects are linked. Read on import, so that it is the code that runs.
_OWN_SOURCE = key_of(
    [path.read_text(encoding="utf-8") for path in sorted(Path(__file__).parent.glob("*.py"))]
)


@dataclass(frozen=True)
class Firmware:
    elf: bytes
    link_map: bytes
    log: str


def _make_include_folders(plan: Plan) -> None:
    """Only files travel, but `#include "../x.h"` may lead through a folder that has none."""
    for root, folder in {
        (unit.root, each) for unit in plan.units if unit.untrusted for each in unit.includes
    }:
        if (root / folder).resolve().is_relative_to(root):
            with suppress(FileExistsError, NotADirectoryError):
                (root / folder).mkdir(parents=True, exist_ok=True)


class Builder:
    """Users' code is confined wherever this machine can do that."""

    def __init__(self, toolchain: Toolchain) -> None:
        self._toolchain = toolchain

    def build(self, plan: Plan) -> Firmware:
        """Raises RunFailedError, CannotRunError or MachineError. Many processes may build at once."""
        if plan.library_strings:
            self._toolchain.require_c_library("memcpy and its kin")
            plan = replace(plan, units=[unit for unit in plan.units if not unit.is_fallback])
        _make_include_folders(plan)
        plan = replace(plan, units=sparing_own_strings(plan.units))
        for _ in range(_ATTEMPTS - 1):
            with suppress(EditedError):
                return self._build(plan)
        return self._build(plan)

    def _build(self, plan: Plan) -> Firmware:
        toolchain, compiler = self._toolchain, Compiler(self._toolchain)
        library = CLibrary(toolchain, compiler, [unit for unit in plan.units if unit.is_system])
        plan = replace(plan, units=[unit for unit in plan.units if not unit.is_system])
        parts_of_key = (
            [(compiler.key(unit), unit.is_fallback) for unit in plan.units],
            [hashlib.sha256(each).hexdigest() for each in plan.objects],
            (plan.entry_points, plan.wrapped, plan.layout.identity),
        )
        image = cache.Entry("builds", key_of(_OWN_SOURCE, toolchain.identity, library.identity, parts_of_key))
        if (parts := image.read()) is None:
            parts = image.read_or_make(partial(link, toolchain, plan, compiler.compile(plan.units), library))
        elf, link_map, log = parts
        return Firmware(elf, link_map, log.decode())
