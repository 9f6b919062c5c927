"""Decides which sources make an image, and with which defines and include folders."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from maskbench_core.catalogue.bindings import Node
from maskbench_core.catalogue.own import OwnCatalogue, OwnVariant
from maskbench_core.chips.profiles import Profile
from maskbench_core.records.specs import OwnCode, RunSpec
from maskbench_worker.build.layout import Layout

Defines = Mapping[str, int | str]
#: Hardened code clears every register, so none can be kept as a frame pointer.
_FIRMWARE_FLAGS = ("-std=gnu11", "-Wall", "-Wextra", "-fomit-frame-pointer")


@dataclass(frozen=True)
class Unit:
    """One source file and all that decides its object code. Paths are relative to `root`."""

    root: Path
    source: Path
    includes: tuple[Path, ...]
    flags: tuple[str, ...]
    #: Harness code counts in neither code size nor RAM.
    harness: bool = False
    #: Compiled in the sandbox.
    untrusted: bool = False


@dataclass(frozen=True)
class Plan:
    units: list[Unit]
    layout: Layout
    #: Symbols that only the host refers to.
    entry_points: list[str] = field(default_factory=list)
    #: The interface functions, which must keep to the calling convention.
    interfaces: list[str] = field(default_factory=list)
    #: Object files that are compiled already, and count as measured code.
    objects: list[bytes] = field(default_factory=list)


def _c_name(name: str) -> str:
    return re.sub(r"\W", "_", name)


def _define_flags(defines: Defines) -> list[str]:
    return [f"-D{name}={value}" for name, value in defines.items()]


def _parameter_defines(params: Defines) -> dict[str, int | str]:
    """`bits = 16` gives MB_BITS=16, and `scheme = "saber"` gives MB_SCHEME_SABER=1."""
    defines: dict[str, int | str] = {}
    for name, value in params.items():
        if isinstance(value, str):
            defines[_c_name(f"mb_{name}_{value}").upper()] = 1
        else:
            defines[f"MB_{name.upper()}"] = int(value)
    return defines


def _sources(folder: Path, patterns: Iterable[str]) -> list[Path]:
    found = [path.resolve() for pattern in patterns for path in sorted(folder.glob(pattern))]
    return [path for path in dict.fromkeys(found) if path.suffix in (".c", ".S")]


class _Planner:
    def __init__(
        self, firmware: Path, spec: RunSpec, profile: Profile, own: OwnCatalogue | None = None
    ) -> None:
        self.firmware = firmware.resolve()
        self.own = own
        #: Start-up code and the linker script talk to this host, so they are always the installed ones.
        self.measured = own.catalogue.root.resolve() if own else self.firmware
        self.spec = spec
        self.profile = profile
        self.masking: dict[str, int | str] = {"NSHARES": spec.shares}
        if spec.rng == "prng":
            self.masking["MB_RNG_PRNG"] = 1
        elif not profile.rng_may_read_zero:
            self.masking["MB_RNG_POLL_SUFFICES"] = 1
        elif spec.rng == "zero":
            self.masking["MB_RNG_ZERO_CONTROL"] = 1

    def units(
        self, sources: Iterable[Path], defines: Defines, includes: Iterable[Path] = (), harness: bool = False
    ) -> Iterator[Unit]:
        for source in sources:
            tree = self.own.tree if self.own and self.own.holds(source) else None
            root, shared = (tree, self.measured) if tree else (self.firmware, self.firmware)
            folders = [*includes, *(shared / name for name in ("lib", "runtime", "runtime/libc"))]
            resolved = dict.fromkeys(folder.resolve() for folder in folders)
            relative = tuple(
                each.relative_to(root) if each.is_relative_to(root) else each for each in resolved
            )
            # Assembly is the same at every optimisation level, so its objects are shared.
            chosen = () if source.suffix == ".S" else self.spec.flags
            flags = (*chosen, *_FIRMWARE_FLAGS, *_define_flags(defines))
            yield Unit(root, source.relative_to(root), relative, flags, harness, untrusted=tree is not None)

    def runtime(self) -> Iterator[Unit]:
        runtime, profile = self.firmware / "runtime", self.profile
        clocks = {
            "MB_CLOCK_HZ": profile.clock_hz,
            "MB_HSE_HZ": profile.hse_hz,
            "MB_HSE_BYPASS": int(profile.hse_bypass),
            "MB_FLASH_WAIT_STATES": profile.flash_wait_states,
        }
        start_up = ["startup.c", "entry.S", "self_test.S", "survey*"]
        yield from self.units(_sources(runtime, start_up), {}, harness=True)
        yield from self.units(
            _sources(self.firmware / "platforms" / profile.platform, ["*.c"]), clocks, harness=True
        )
        helpers = ["libc/*.c", *["prng.c"] * (self.spec.rng == "prng")]
        yield from self.units(_sources(self.measured / "runtime", helpers), {})

    def layout(self) -> Layout:
        return Layout((self.firmware / "runtime" / "sections.ld").read_text(), self.profile)


def _compile_time_params(node: Node) -> dict[str, int | str]:
    fixed = {name: value for name, value in node.params.items() if node.family.params[name].compile_time}
    return node.family.constants_for(node.params) | fixed


def _identity(node: Node) -> tuple[object, ...]:
    """Equal for nodes that compile to the same code."""
    callees = tuple(_identity(callee) for callee in node.callees.values())
    return node.label, tuple(_compile_time_params(node).items()), callees


class _Instances:
    """Gives every distinct node its own symbols, so that two variants of a family can share an image."""

    def __init__(self, root: Node) -> None:
        self.nodes: dict[tuple[object, ...], Node] = {}
        self._suffixes: dict[tuple[object, ...], str] = {}
        for _, node in root.walk():
            if (identity := _identity(node)) not in self.nodes:
                copy = 1 + sum(other.label == node.label for other in self.nodes.values())
                self.nodes[identity] = node
                self._suffixes[identity] = _c_name(node.variant.name) + (f"_{copy}" if copy > 1 else "")

    def suffix(self, node: Node) -> str:
        return self._suffixes[_identity(node)]

    def renames(self, *nodes: Node) -> dict[str, int | str]:
        return {symbol: f"{symbol}__{self.suffix(node)}" for node in nodes for symbol in node.family.symbols}


def plan_variant(
    firmware: Path, spec: RunSpec, profile: Profile, root: Node, own: OwnCatalogue | None = None
) -> Plan:
    planner = _Planner(firmware, spec, profile, own)
    instances = _Instances(root)
    units = list(planner.runtime())
    libraries: set[str] = set()
    for node in instances.nodes.values():
        family, variant, callees = node.family, node.variant, list(node.callees.values())
        fixed = planner.masking | _parameter_defines(_compile_time_params(node))
        if variant.hardened:
            fixed["MB_HARDENED"] = 1
        renames = instances.renames(*callees, node) | {"MB_INSTANCE": instances.suffix(node)}
        defines = fixed | variant.defines | renames
        includes = [family.folder, *(callee.family.folder for callee in callees)]
        sources = _sources(variant.folder, variant.sources)
        if isinstance(variant, OwnVariant):
            folders = [variant.folder / each for each in (".", *variant.includes)]
            units += planner.units(sources, defines, [*includes, *folders])
            # The family's sources are trusted, so no define of the user's may reach them.
            sources, defines = [], {**fixed, **renames}
        sources += _sources(family.folder, [*family.sources, *family.forms.get(variant.form or "", [])])
        units += planner.units(sources, defines, includes)
        libraries.update(family.libraries, variant.libraries)
        if node is root:
            harness = _sources(family.folder, family.harness)
            units += planner.units(harness, defines | _parameter_defines(root.params), includes, harness=True)
    patterns = [f"{library}*" for library in sorted(libraries)]
    units += planner.units(_sources(planner.measured / "lib", patterns), planner.masking)
    interfaces = [str(name) for node in instances.nodes.values() for name in instances.renames(node).values()]
    return Plan(units, planner.layout(), interfaces=interfaces)


def plan_own_code(firmware: Path, spec: RunSpec, profile: Profile, code: OwnCode, tree: Path) -> Plan:
    """`tree` holds the user's files."""
    planner = _Planner(firmware, spec, profile)
    includes = (
        *map(Path, code.includes),
        planner.firmware / "runtime",
        planner.firmware / "runtime" / "libc",
    )
    flags = (*spec.flags, *_define_flags(planner.masking | code.defines))
    own = [Unit(tree, Path(source), includes, flags, untrusted=True) for source in code.sources]
    entry_points = [code.function, *(secret.symbol for secret in code.secrets)]
    return Plan([*planner.runtime(), *own], planner.layout(), entry_points)
