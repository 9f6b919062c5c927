"""All that decides an image: its units, its layout and what the linker must keep."""

from dataclasses import dataclass, field
from pathlib import Path

from maskbench_worker.build.layout import Layout


@dataclass(frozen=True)
class Unit:
    """One source file and all that decides its object code. Paths are relative to `root`.

    An object or an archive is a unit too, and is linked as it is.
    """

    root: Path
    source: Path
    includes: tuple[Path, ...]
    flags: tuple[str, ...]
    #: Harness code counts in neither code size nor RAM.
    harness: bool = False
    #: Compiled in the sandbox.
    untrusted: bool = False
    #: Its functions give way to those of the same name elsewhere.
    is_fallback: bool = False
    #: What the C library asks of a system. It is built only for an image that calls the library.
    is_system: bool = False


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
    #: Functions whose callers get `__wrap_NAME`, which reaches the original as `__real_NAME`.
    wrapped: list[str] = field(default_factory=list)
    #: Links the C library's memcpy and its kin in place of runtime/libc.
    library_strings: bool = False
