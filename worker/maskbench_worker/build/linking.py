"""Chooses the objects of an image, and links them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from maskbench_worker import cache
from maskbench_worker.build import given_objects
from maskbench_worker.build.c_library import CLibrary
from maskbench_worker.build.compiling import COMMON_FLAGS, confinement, is_given, is_optimised_at_link
from maskbench_worker.build.hints import with_hint
from maskbench_worker.build.layout import MAIN_SCRIPT
from maskbench_worker.build.named_sections import bytes_above_stack, for_linking, named_sections
from maskbench_worker.build.object_file import Input, ObjectFile, unresolved
from maskbench_worker.build.plan import Plan
from maskbench_worker.build.toolchain import Toolchain
from maskbench_worker.build.tools import BuildFailedError, Tools, scratch_folder

#: The linker or its script defines these.
_FROM_THE_LINKER = ("mb_", "__start_", "__stop_", "__real_")
#: A compiler may call these after link-time optimisation has dropped what seemed unused.
_CALLED_UNASKED = re.compile(r"mem(cpy|move|set|cmp)|bcmp|strlen|__aeabi_\w+|puts|putchar")


def link(toolchain: Toolchain, plan: Plan, compiled: Sequence[cache.Parts], library: CLibrary) -> cache.Parts:
    """The image, its map and the log. `compiled` has the object and the log of each unit."""
    inputs = _chosen(plan, [code for code, _ in compiled])
    wanted = {name for name in unresolved(inputs) if not name.startswith(_FROM_THE_LINKER)}
    for each in inputs:
        given_objects.check_calls(each.name, each.code, wanted)
    kept = list(plan.entry_points)
    optimised = [unit for unit in plan.units if is_optimised_at_link(unit)]
    if optimised:
        kept += sorted(
            name for each in inputs for name in each.code.defined if _CALLED_UNASKED.fullmatch(name)
        )
    if wanted:
        inputs += library.inputs_for(inputs)
    names = [_file_name(number, each) for number, each in enumerate(inputs)]
    objects = [each.code for each in inputs]
    with scratch_folder() as scratch:
        for name, code in zip(names, objects, strict=True):
            (scratch / name).write_bytes(for_linking(code))
        above_stack = sum(map(bytes_above_stack, objects))
        for name, text in plan.layout.scripts(named_sections(objects), above_stack).items():
            (scratch / name).write_text(text)
        # An object can name further files for the linker to read.
        tools = Tools(toolchain, scratch, [] if any(map(confinement, plan.units)) else None)
        flags = [*COMMON_FLAGS, *optimised[0].flags] if optimised else None
        try:
            log = tools.link([*_arguments(kept, plan.wrapped), *names], flags)
        except BuildFailedError as failure:
            raise with_hint(failure, toolchain) from None
        elf, link_map = ((scratch / name).read_bytes() for name in ("firmware.elf", "firmware.map"))
    return [elf, link_map, b"".join([*(log for _, log in compiled), log.encode()])]


def _arguments(kept: Sequence[str], wrapped: Sequence[str]) -> list[str]:
    return [
        f"-T{MAIN_SCRIPT}",
        "--gc-sections",
        # Without pages to align to, each section adds no more than its own size to the file.
        "--nmagic",
        # Sections overlap only in an image that is too large, of which its footprint says more.
        "--no-check-sections",
        "-Map=firmware.map",
        *(f"--undefined={name}" for name in kept),
        *(f"--wrap={name}" for name in wrapped),
        *("-o", "firmware.elf"),
    ]


def _file_name(number: int, each: Input) -> str:
    stem = re.sub(r"[^A-Za-z0-9]", "_", Path(each.name.rpartition("(")[2]).stem)[:40]
    return f"{number}-{stem}{'.harness' * each.is_harness}.o"


def _chosen(plan: Plan, contents: Sequence[bytes]) -> list[Input]:
    """Every object, and then those members of archives that they need."""
    inputs, members = [], []
    for unit, data in zip(plan.units, contents, strict=True):
        name = str(unit.source)
        if is_given(unit) and given_objects.is_archive(data):
            members += [Input(*each) for each in given_objects.read_archive(name, data).items()]
        else:
            code = given_objects.read_object(name, data) if is_given(unit) else ObjectFile(data)
            inputs.append(Input(name, code, unit.harness, unit.is_fallback))
    inputs += [Input("given.o", ObjectFile(data)) for data in plan.objects]
    inputs += _needed_members(members, inputs, plan.entry_points)
    own = {name for each in inputs if not each.is_fallback for name in each.code.defined}
    return [replace(each, code=each.code.giving_way(own)) if each.is_fallback else each for each in inputs]


def _needed_members(members: list[Input], inputs: list[Input], entry_points: list[str]) -> list[Input]:
    """As a linker takes them from a group of archives, and in preference to a fallback."""
    defined = {name for each in inputs if not each.is_fallback for name in each.code.defined}
    needed = {*entry_points, *(name for each in inputs for name in each.code.needed)}
    taken: list[Input] = []
    while member := next(
        (each for each in members if not each.code.defined.isdisjoint(needed - defined)), None
    ):
        taken.append(member)
        defined |= member.code.defined
        needed |= member.code.needed
    return taken
