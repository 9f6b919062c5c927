"""The units that every image has, and how a source of ours or of a variant is compiled."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from maskbench_core.catalogue.own import OwnCatalogue
from maskbench_core.chips.profiles import Profile
from maskbench_core.reading.attachments import LINKED_SUFFIXES, SOURCE_SUFFIXES
from maskbench_core.reading.flags import LTO
from maskbench_core.records.specs import RunSpec
from maskbench_worker.build.layout import Layout
from maskbench_worker.build.plan import Unit

Defines = Mapping[str, int | str]
#: Hardened code clears every register, so none can be kept as a frame pointer.
_FIRMWARE_FLAGS = ("-std=gnu11", "-Wall", "-Wextra", "-fomit-frame-pointer")


def define_flags(defines: Defines) -> list[str]:
    return [f"-D{name}={value}" for name, value in defines.items()]


def sources_in(folder: Path, patterns: Iterable[str]) -> list[Path]:
    found = [path.resolve() for pattern in patterns for path in sorted(folder.glob(pattern))]
    return [path for path in dict.fromkeys(found) if path.suffix in (*SOURCE_SUFFIXES, *LINKED_SUFFIXES)]


class Planner:
    def __init__(
        self, firmware: Path, spec: RunSpec, profile: Profile, own: OwnCatalogue | None = None
    ) -> None:
        self.firmware = firmware.resolve()
        self.own = own
        #: Start-up code and the linker script talk to this host, so they are always the installed ones.
        self.measured = own.catalogue.root.resolve() if own else self.firmware
        #: Last in the search path of code that is not ours. The C library's headers follow them.
        self.foreign_includes = (self.firmware / "runtime", self.firmware / "runtime" / "hosted")
        self.spec = spec
        self.profile = profile
        self.masking: dict[str, int | str] = {"NSHARES": spec.shares}
        if spec.rng == "prng":
            self.masking["MB_RNG_PRNG"] = 1
        elif not profile.rng_may_read_zero:
            self.masking["MB_RNG_POLL_SUFFICES"] = 1
        elif spec.rng == "zero":
            self.masking["MB_RNG_ZERO_CONTROL"] = 1
        if spec.rng != "prng" and profile.trng and profile.trng.batches_held > 1:
            self.masking["MB_RNG_IS_BUFFERED"] = 1

    def units(
        self, sources: Iterable[Path], defines: Defines, includes: Iterable[Path] = (), harness: bool = False
    ) -> Iterator[Unit]:
        for source in sources:
            tree = self.own.tree if self.own and self.own.holds(source) else None
            root, shared = (tree, self.measured) if tree else (self.firmware, self.firmware)
            # A firmware tree is the user's files, but it is written as ours is.
            is_foreign = tree is not None and not (
                self.measured != self.firmware and source.is_relative_to(shared)
            )
            strings = self.foreign_includes[-1] if is_foreign else shared / "runtime" / "libc"
            folders = [*includes, shared / "lib", shared / "runtime", strings]
            resolved = dict.fromkeys(folder.resolve() for folder in folders)
            relative = tuple(
                each.relative_to(root) if each.is_relative_to(root) else each for each in resolved
            )
            # Assembly is the same at every optimisation level, so its objects are shared.
            asked = self.spec.flags if source.suffix == ".c" else ()
            # Our components, washes and counts of random words all rely on where functions begin and end.
            chosen = [flag for flag in asked if is_foreign or flag != LTO]
            flags = (*chosen, *_FIRMWARE_FLAGS, *define_flags(defines))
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
        yield from self.units(sources_in(runtime, start_up), {}, harness=True)
        yield from self.units(
            sources_in(self.firmware / "platforms" / profile.platform, ["*.c"]), clocks, harness=True
        )
        for unit in self.units(sources_in(self.measured / "runtime", ["libc/*.c"]), {}):
            yield replace(unit, is_fallback=True)
        yield from self.units(
            sources_in(self.measured / "runtime", ["prng.c"] * (self.spec.rng == "prng")), {}
        )
        for source in sources_in(runtime, ["system/*.c"]):
            yield Unit(
                self.firmware,
                source.relative_to(self.firmware),
                (),
                ("-O2", *_FIRMWARE_FLAGS),
                # The heap is work that the code asks for. The console and the ways to end serve the host.
                harness=source.stem in ("console", "ending"),
                is_system=True,
            )

    def layout(self) -> Layout:
        return Layout((self.firmware / "runtime" / "sections.ld").read_text(), self.profile.as_linked)
