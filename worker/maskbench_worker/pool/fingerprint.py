"""A hash of everything in this installation that decides a result, apart from the compiler."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import maskbench_core
import maskbench_worker
from maskbench_core.paths import firmware_dir

# What a checkout has and a wheel lacks, or the other way round, must not count.
_SKIPPED = {"tests", "conftest.py", "__pycache__", "resources"}
_CODE = (".py", ".c", ".h")
_NOT_FIRMWARE = (".md", ".pyc", ".orig", ".rej", "~", "#")

Stamp = tuple[int, int, int]


class _Reading(NamedTuple):
    digest: str
    #: Of every folder and file that went into the digest, from just before it was read.
    stamps: dict[str, Stamp]


_readings: dict[tuple[str, ...], _Reading] = {}


def _stamp(path: str) -> Stamp:
    status = os.stat(path)  # noqa: PTH116  # This runs after every run, and Path takes twice as long.
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size


def _files(folder: Path, stamps: dict[str, Stamp]) -> Iterator[Path]:
    stamps[str(folder)] = _stamp(str(folder))
    for path in sorted(folder.iterdir()):
        if path.name not in _SKIPPED and not path.name.startswith("."):
            yield from _files(path, stamps) if path.is_dir() else [path] if path.is_file() else []


def _read(roots: tuple[str, ...]) -> _Reading:
    digest = hashlib.sha256()
    stamps: dict[str, Stamp] = {}
    for root in roots:
        for path in _files(Path(root), stamps):
            if not path.name.endswith(_NOT_FIRMWARE) if root == roots[-1] else path.name.endswith(_CODE):
                stamps[str(path)] = _stamp(str(path))
                digest.update(os.fsencode(str(path).removeprefix(root)) + b"\0")
                digest.update(hashlib.sha256(path.read_bytes()).digest())
    return _Reading(digest.hexdigest()[:32], stamps)


def fingerprint() -> str:
    """Of the files as they are now. They are read again only when one has changed."""
    roots = (maskbench_core.__path__[0], maskbench_worker.__path__[0], str(firmware_dir()))
    with suppress(KeyError, OSError):
        last = _readings[roots]
        if all(_stamp(path) == stamp for path, stamp in last.stamps.items()):
            return last.digest
    for _ in range(10):
        # An editor may replace a file during the walk.
        with suppress(FileNotFoundError):
            _readings[roots] = _read(roots)
            return _readings[roots].digest
    return _read(roots).digest
