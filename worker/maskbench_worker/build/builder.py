"""Compiles a plan's units and links them. Objects and images are cached by their inputs."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from filelock import Timeout

from maskbench_worker import cache
from maskbench_worker.build import sandbox
from maskbench_worker.build.inputs import input_digests, input_stamps
from maskbench_worker.build.layout import MAIN_SCRIPT
from maskbench_worker.build.named_sections import ObjectFile, named_sections
from maskbench_worker.build.plan import Plan, Unit
from maskbench_worker.build.toolchain import Toolchain
from maskbench_worker.build.tools import BuildFailedError, Tools, scratch_folder
from maskbench_worker.failure import MachineError

#: Aligned functions keep a function's cycles from depending on the size of those before it.
_COMMON_FLAGS = (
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
_ATTEMPTS = 5


class _EditedError(MachineError):
    """The compiler may have read other bytes than those in the object's key."""


@dataclass(frozen=True)
class Firmware:
    elf: bytes
    link_map: bytes
    log: str


def _key(*parts: object) -> str:
    return hashlib.sha256(json.dumps([_CACHE_VERSION, parts], default=str).encode()).hexdigest()[:40]


def _compile_arguments(unit: Unit) -> list[str]:
    # "./" keeps a user's file name from being read as an option or a response file.
    includes = [f"-I{'' if each.is_absolute() else './'}{each}" for each in unit.includes]
    return [*_COMMON_FLAGS, *unit.flags, *includes, "-c", f"./{unit.source}"]


def _link_arguments(plan: Plan) -> list[str]:
    return [
        f"-T{MAIN_SCRIPT}",
        "--gc-sections",
        # Without pages to align to, each section adds no more than its own size to the file.
        "--nmagic",
        # Sections overlap only in an image that is too large, of which its footprint says more.
        "--no-check-sections",
        "-Map=firmware.map",
        *(f"--undefined={name}" for name in plan.entry_points),
        *(f"--wrap={name}" for name in plan.wrapped),
        *("-o", "firmware.elf"),
    ]


class Builder:
    """Users' code is confined wherever this machine can do that."""

    def __init__(self, toolchain: Toolchain) -> None:
        self._toolchain = toolchain

    def build(self, plan: Plan) -> Firmware:
        """Raises BuildFailedError or MachineError. Any number of processes may build at once."""
        if plan.library_strings:
            plan = replace(plan, units=[unit for unit in plan.units if not unit.is_fallback])
        for _ in range(_ATTEMPTS - 1):
            with suppress(_EditedError):
                return self._build(plan)
        return self._build(plan)

    def _build(self, plan: Plan) -> Firmware:
        keys = [self._object_key(unit) for unit in plan.units]
        given = [hashlib.sha256(each).hexdigest() for each in plan.objects]
        key = _key(self._toolchain.identity, _link_arguments(plan), plan.layout.identity, keys, given)
        image = cache.Entry("builds", key)
        if (parts := image.read()) is None:
            objects = self._compile_all(dict(zip(keys, plan.units, strict=True)))
            parts = image.read_or_make(partial(self._link, plan, [objects[each] for each in keys]))
        elf, link_map, log = parts
        return Firmware(elf, link_map, log.decode())

    def _object_key(self, unit: Unit) -> str:
        # The mechanism is in the key, so that what was built unconfined never serves confined code.
        confinement = _confinement(unit)
        command = [*self._toolchain.compiler, *_compile_arguments(unit)]
        inputs = input_digests(unit, confinement is not None)
        return _key(self._toolchain.identity, command, unit.harness, confinement, inputs)

    def _compile_all(self, units: dict[str, Unit]) -> dict[str, cache.Parts]:
        """Objects are held in memory, so the cache may lose them before the link."""
        objects: dict[str, cache.Parts] = {}
        # Objects that another process is compiling are left for last, so neither of the two idles.
        for wait in (False, True):
            for key in [key for key in units if key not in objects]:
                with suppress(Timeout):
                    make = partial(self._compile, units[key], key)
                    objects[key] = cache.Entry("builds", key).read_or_make(make, wait=wait)
        return objects

    def _compile(self, unit: Unit, key: str) -> cache.Parts:
        is_confined = _confinement(unit) is not None
        visible = [unit.root, *filter(Path.is_absolute, unit.includes)] if is_confined else None
        with scratch_folder() as scratch:
            before = input_stamps(unit, is_confined)
            try:
                tools = Tools(self._toolchain, scratch, visible)
                log = tools.compile(_compile_arguments(unit), unit.root, "unit.o")
            except BuildFailedError:
                self._check_unchanged(unit, key, before)
                raise
            self._check_unchanged(unit, key, before)
            return [(scratch / "unit.o").read_bytes(), log.encode()]

    def _check_unchanged(self, unit: Unit, key: str, stamps: object) -> None:
        # The stamps are compared last, so that they span both the compiler's reading and the key's.
        if self._object_key(unit) != key or input_stamps(unit, _confinement(unit) is not None) != stamps:
            # Users' files are our own copy, so a change is damage, and the next attempt needs a new copy.
            error = MachineError if unit.untrusted else _EditedError
            raise error(f"{unit.source} or a header changed while it was being compiled")

    def _link(self, plan: Plan, compiled: list[cache.Parts]) -> cache.Parts:
        names = [
            f"{number}-{re.sub(r'[^A-Za-z0-9]', '_', unit.source.stem)[:40]}{'.harness' * unit.harness}.o"
            for number, unit in enumerate(plan.units)
        ]
        names += [f"given-{number}.o" for number in range(len(plan.objects))]
        objects = [ObjectFile(each) for each in (*(code for code, _ in compiled), *plan.objects)]
        with scratch_folder() as scratch:
            for name, each in zip(names, objects, strict=True):
                (scratch / name).write_bytes(each.for_linking())
            above_stack = sum(each.bytes_above_stack() for each in objects)
            for name, text in plan.layout.scripts(named_sections(objects), above_stack).items():
                (scratch / name).write_text(text)
            # An object can name further files for the linker to read.
            tools = Tools(self._toolchain, scratch, [] if any(map(_confinement, plan.units)) else None)
            logs = [*(log for _, log in compiled), tools.link([*_link_arguments(plan), *names]).encode()]
            elf, link_map = ((scratch / name).read_bytes() for name in ("firmware.elf", "firmware.map"))
        return [elf, link_map, b"".join(logs)]


def _confinement(unit: Unit) -> sandbox.Mechanism | None:
    return sandbox.mechanism() if unit.untrusted else None
