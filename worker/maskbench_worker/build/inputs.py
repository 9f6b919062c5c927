"""Finds every file that can affect an object, without running the preprocessor.

A file is taken to include whatever it names, under any condition, from any folder that is searched.
That is more than the compiler reads, never less; and a new file that hides another one counts too.
"""

import hashlib
import os
import time
from dataclasses import dataclass
from pathlib import Path

from maskbench_core.reading.includes import directives
from maskbench_core.resources import Stamp, stamp
from maskbench_worker.build.plan import Unit

#: A file changed this recently could change again within its time stamp's resolution.
_SETTLED_NS = 3 * 10**9


@dataclass(frozen=True)
class _Scanned:
    digest: str
    names: tuple[str, ...]
    has_computed_names: bool


_scanned: dict[str, tuple[Stamp, _Scanned]] = {}


def _scan(path: str) -> _Scanned | None:
    """None if there is no such file."""
    if (version := stamp(path)) is None:
        return None
    if (known := _scanned.get(path)) and known[0] == version:
        return known[1]
    try:
        contents = Path(path).read_bytes()
    except (FileNotFoundError, IsADirectoryError, PermissionError):
        return None
    names, macros = directives(contents)
    scanned = _Scanned(hashlib.sha256(contents).hexdigest(), names, bool(macros))
    if time.time_ns() - version.changed_ns > _SETTLED_NS:
        _scanned[path] = version, scanned
    return scanned


def input_digests(unit: Unit, confined: bool) -> dict[str, str]:
    """SHA-256 by path, relative to the unit's root where the file lies below it."""
    root = f"{unit.root}{os.sep}"
    found = {path.removeprefix(root): each.digest for path, each in _places(unit, confined).items() if each}
    return dict(sorted(found.items()))


def input_stamps(unit: Unit, confined: bool) -> dict[str, Stamp | None]:
    """Differs after any input was written to, even if that was undone.

    Where there is no file, its folder tells whether one has come and gone.
    """
    return {path: stamp(path) or stamp(Path(path).parent) for path in _places(unit, confined)}


def _places(unit: Unit, confined: bool) -> dict[str, _Scanned | None]:
    """Every path that the compiler may try, with the file that is there."""
    folders = [str(unit.root / folder) for folder in (Path(), *unit.includes)]
    visible = [folders[0], *(str(folder) for folder in unit.includes if folder.is_absolute())]
    if confined:
        # A stranger's paths are never followed on the host: take all that the sandbox shows them.
        return _all_below(visible)
    found: dict[str, _Scanned | None] = {}
    pending = [str(unit.root / unit.source)]
    while pending:
        path = os.path.normpath(pending.pop())
        if path not in found:
            found[path] = scanned = _scan(path)
            searched = [path.rpartition(os.sep)[0], *folders]
            names = scanned.names if scanned else ()
            pending += [f"{folder}{os.sep}{name}" for name in names for folder in searched]
    has_computed_names = any(scanned and scanned.has_computed_names for scanned in found.values())
    return found | _all_below(visible) if has_computed_names else found


def _all_below(folders: list[str]) -> dict[str, _Scanned | None]:
    paths = [path for folder in map(Path, folders) for path in (folder, *folder.rglob("*"))]
    return {str(path): _scan(str(path)) if path.is_file() else None for path in paths}
