"""A hash of everything in this installation that decides a result, apart from the compiler."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import maskbench_core
import maskbench_worker
from maskbench_core.extensions import extension_folders
from maskbench_core.resources import Stamp, firmware_dir, stamp

# What a checkout has and a wheel lacks, or the other way round, must not count.
_SKIPPED = {"tests", "conftest.py", "__pycache__", "resources"}
#: The packages of core that only read results. An import contract keeps the worker away from them.
_READERS = tuple(f"{maskbench_core.__path__[0]}/{name}/" for name in ("verdicts", "papers", "choosing"))
_CODE = (".py", ".c", ".h")
_NOT_FIRMWARE = (".md", ".pyc", ".orig", ".rej", "~", "#")

Stamps = dict[str, Stamp | None]


class Tree(NamedTuple):
    """A folder as it was read."""

    #: By path below the folder.
    files: dict[str, bytes]
    #: Of every folder and file, from just before it was read.
    stamps: Stamps


class Reading(NamedTuple):
    fingerprint: str
    firmware: dict[str, bytes]
    stamps: Stamps


_readings: dict[Path, Reading] = {}


def is_untouched(stamps: Stamps) -> bool:
    return all(stamp(path) == before for path, before in stamps.items())


def digest_of(*trees: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for files in trees:
        for name, contents in files.items():
            digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(contents).digest())
    return digest.hexdigest()[:32]


def _files(folder: str, stamps: Stamps) -> Iterator[str]:
    stamps[folder] = stamp(folder)
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name not in _SKIPPED and not entry.name.startswith("."):
            yield from _files(entry.path, stamps) if entry.is_dir() else [entry.path] * entry.is_file()


def _read_tree(root: str, counts: Callable[[str], bool]) -> Tree:
    tree = Tree({}, {})
    for path in filter(counts, _files(root, tree.stamps)):
        tree.stamps[path] = stamp(path)
        tree.files[path.removeprefix(root + os.sep)] = Path(path).read_bytes()
    return tree


def read_firmware(folder: Path) -> Tree:
    return _read_tree(str(folder), lambda path: not path.endswith(_NOT_FIRMWARE))


def _packages() -> list[str]:
    return [maskbench_core.__path__[0], maskbench_worker.__path__[0], *extension_folders().values()]


def _is_code(path: str) -> bool:
    return path.endswith(_CODE) and not path.startswith(_READERS)


def code_files() -> list[str]:
    return [path for root in _packages() for path in _files(root, {}) if _is_code(path)]


def revision_of(paths: Iterable[str]) -> str:
    """Unlike a fingerprint, this does not return to its old value when an edit is undone."""
    return hashlib.sha256(repr([stamp(path) for path in paths]).encode()).hexdigest()


def _read() -> Reading:
    trees = [*(_read_tree(root, _is_code) for root in _packages()), read_firmware(firmware_dir())]
    stamps = {path: each for tree in trees for path, each in tree.stamps.items()}
    return Reading(digest_of(*(tree.files for tree in trees)), trees[-1].files, stamps)


def read_installation() -> Reading:
    """The files as they are now. They are read again only when one has changed."""
    folder = firmware_dir()
    if (last := _readings.get(folder)) and is_untouched(last.stamps):
        return last
    for _ in range(10):
        # An editor may replace a file during the walk.
        with suppress(FileNotFoundError):
            _readings[folder] = _read()
            return _readings[folder]
    return _read()


def fingerprint() -> str:
    return read_installation().fingerprint
