"""Finds every file that can affect an object, without running the preprocessor.

A file is taken to include whatever it names, under any condition, from any folder that is searched.
That is more than the compiler reads, never less; and a new file that hides another one counts too.
"""

import hashlib
import json
import os
import time
from dataclasses import dataclass
from pathlib import Path

from maskbench_core.reading.attachments import LINKED_SUFFIXES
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
    names, macros = ((), ()) if path.endswith(LINKED_SUFFIXES) else directives(contents)
    scanned = _Scanned(hashlib.sha256(contents).hexdigest(), names, bool(macros))
    if time.time_ns() - version.changed_ns > _SETTLED_NS:
        _scanned[path] = version, scanned
    return scanned


def _stamp(path: str) -> Stamp | None:
    """Where there is no file, its folder tells whether one has come and gone."""
    return stamp(path) or stamp(path.rpartition(os.sep)[0])


class Inputs:
    """Reads each file once for all the units of a build."""

    def __init__(self) -> None:
        #: Each stamp is from just before the file was read.
        self._files: dict[str, tuple[Stamp | None, _Scanned | None]] = {}
        self._below: dict[str, list[str]] = {}

    def digest(self, unit: Unit, confined: bool) -> str:
        """Of the contents and the paths, which are relative to the unit's root where they lie below it."""
        root = f"{unit.root}{os.sep}"
        files = ((path.removeprefix(root), self._file(path)) for path in self._places(unit, confined))
        found = sorted((path, each.digest) for path, each in files if each)
        return hashlib.sha256(json.dumps(found).encode()).hexdigest()

    def are_unchanged(self, unit: Unit, confined: bool) -> bool:
        """False after any input was written to since it was read, even if that was undone."""
        # Users' files are our own copy, and too many to read again for each unit.
        copy = f"{unit.root}{os.sep}" if unit.untrusted else "\0"
        for path in self._places(unit, confined):
            before, scanned = self._files[path]
            if (scanned and not path.startswith(copy) and _scan(path) != scanned) or _stamp(path) != before:
                return False
        return True

    def _file(self, path: str) -> _Scanned | None:
        if path not in self._files:
            self._files[path] = _stamp(path), _scan(path)
        return self._files[path][1]

    def _places(self, unit: Unit, confined: bool) -> set[str]:
        """Every path that the compiler may try."""
        folders = [str(unit.root / folder) for folder in (Path(), *unit.includes)]
        visible = [folders[0], *(str(folder) for folder in unit.includes if folder.is_absolute())]
        if confined:
            # A stranger's paths are never followed on the host: take all that the sandbox shows them.
            return self._all_below(visible)
        found: set[str] = set()
        pending, has_computed_names = [str(unit.root / unit.source)], False
        while pending:
            if (path := os.path.normpath(pending.pop())) not in found:
                found.add(path)
                if scanned := self._file(path):
                    searched = [path.rpartition(os.sep)[0], *folders]
                    pending += [f"{folder}{os.sep}{name}" for name in scanned.names for folder in searched]
                    has_computed_names |= scanned.has_computed_names
        return found | self._all_below(visible) if has_computed_names else found

    def _all_below(self, folders: list[str]) -> set[str]:
        for folder in folders:
            if folder not in self._below:
                # Stamped before it is listed, so that no file can come unseen in between.
                self._file(folder)
                self._below[folder] = [folder, *map(str, Path(folder).rglob("*"))]
        return {path for folder in folders for path in self._below[folder]}
