"""Turns units into objects, each of which is cached by its inputs."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from filelock import Timeout

from maskbench_core.reading.attachments import LINKED_SUFFIXES
from maskbench_core.reading.flags import LTO
from maskbench_worker import cache
from maskbench_worker.build import sandbox
from maskbench_worker.build.hints import with_hint
from maskbench_worker.build.inputs import Inputs
from maskbench_worker.build.plan import Unit
from maskbench_worker.build.toolchain import Toolchain
from maskbench_worker.build.tools import BuildFailedError, Tools, scratch_folder
from maskbench_worker.failure import MachineError

#: Aligned functions keep a function's cycles from depending on the size of those before it.
COMMON_FLAGS = (
    "-g",
    "-ffreestanding",
    "-ffunction-sections",
    "-fdata-sections",
    "-falign-functions=4",
    "-fno-unwind-tables",
    "-fno-asynchronous-unwind-tables",
)
#: Entries with older keys may come from other bytes than their key names, or from a wider sandbox.
_CACHE_VERSION = 3
#: Every process of a pool may be building, so each takes only a few cores.
_MOST_AT_ONCE = 4


class EditedError(MachineError):
    """The compiler may have read other bytes than those in the object's key."""


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps([_CACHE_VERSION, parts], default=str).encode()).hexdigest()[:40]


def confinement(unit: Unit) -> sandbox.Mechanism | None:
    return sandbox.mechanism() if unit.untrusted else None


def is_given(unit: Unit) -> bool:
    return unit.source.suffix in LINKED_SUFFIXES


def is_optimised_at_link(unit: Unit) -> bool:
    """The harness never is, because the linker script tells it from the measured code by its objects."""
    return LTO in unit.flags and unit.source.suffix == ".c" and not unit.harness


def made_in_parallel(makers: Mapping[str, Callable[[], cache.Parts]]) -> dict[str, cache.Parts]:
    """By key. They are held in memory, so the cache may lose them before the link."""
    made: dict[str, cache.Parts] = {}

    def make(wait: bool, key: str) -> None:
        with suppress(Timeout):
            made[key] = cache.Entry("builds", key).read_or_make(makers[key], wait=wait)

    # Objects that another process is compiling are left for last, so neither of the two idles.
    for wait in (False, True):
        with ThreadPoolExecutor(min(_MOST_AT_ONCE, os.cpu_count() or 1)) as threads:
            # The first failure in the plan's order is raised, and cancels what has not started.
            list(threads.map(partial(make, wait), [key for key in makers if key not in made]))
    return made


def _arguments(unit: Unit) -> list[str]:
    # "./" keeps a user's file name from being read as an option or a response file.
    includes = [f"-I{'' if each.is_absolute() else './'}{each}" for each in unit.includes]
    flags = [flag for flag in unit.flags if flag != LTO]
    # With machine code beside the compiler's own form, an object's symbols and sections can be read.
    flags += [LTO, "-ffat-lto-objects"] * is_optimised_at_link(unit)
    return [*COMMON_FLAGS, *flags, *includes, "-c", f"./{unit.source}"]


class Compiler:
    """For one build, during which the sources must not change."""

    def __init__(self, toolchain: Toolchain) -> None:
        self._toolchain = toolchain
        self._inputs = Inputs()
        self._keys: dict[Unit, str] = {}

    def key(self, unit: Unit) -> str:
        if unit not in self._keys:
            # The mechanism is in the key, so that what was built unconfined never serves confined code.
            mechanism = confinement(unit)
            command = [*self._toolchain.compiler, *_arguments(unit)]
            inputs = self._inputs.digest(unit, mechanism is not None)
            self._keys[unit] = key_of(self._toolchain.identity, command, unit.harness, mechanism, inputs)
        return self._keys[unit]

    def compile(self, units: Sequence[Unit]) -> list[cache.Parts]:
        """For each unit, its object and the log."""
        sources = {self.key(unit): partial(self._compile, unit) for unit in units if not is_given(unit)}
        made = made_in_parallel(sources)
        return [
            [(unit.root / unit.source).read_bytes(), b""] if is_given(unit) else made[self.key(unit)]
            for unit in units
        ]

    def _compile(self, unit: Unit) -> cache.Parts:
        is_confined = confinement(unit) is not None
        visible = [unit.root, *filter(Path.is_absolute, unit.includes)] if is_confined else None
        with scratch_folder() as scratch:
            try:
                log = Tools(self._toolchain, scratch, visible).compile(_arguments(unit), unit.root, "unit.o")
            except BuildFailedError as failure:
                self._check_unchanged(unit)
                raise with_hint(failure, self._toolchain) from None
            self._check_unchanged(unit)
            return [(scratch / "unit.o").read_bytes(), log.encode()]

    def _check_unchanged(self, unit: Unit) -> None:
        if not self._inputs.are_unchanged(unit, confinement(unit) is not None):
            # Users' files are our own copy, so a change is damage, and the next attempt needs a new copy.
            error = MachineError if unit.untrusted else EditedError
            raise error(f"{unit.source} or a header changed while it was being compiled")
