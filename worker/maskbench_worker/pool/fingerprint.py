"""A hash of everything in this installation that decides a result, apart from the compiler."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import maskbench_core
import maskbench_worker
from maskbench_core.paths import firmware_dir

# What a checkout has and a wheel lacks, or the other way round, must not count.
_SKIPPED = {"tests", "conftest.py", "__pycache__", "resources"}
_CODE = (".py", ".c", ".h")
_NOT_FIRMWARE = (".md", ".pyc", ".orig", ".rej", "~", "#")


def _files(folder: str) -> Iterator[os.DirEntry[str]]:
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if entry.name not in _SKIPPED and not entry.name.startswith("."):
            yield from _files(entry.path) if entry.is_dir() else [entry] if entry.is_file() else []


@lru_cache(maxsize=1 << 14)
def _contents_hash(path: str, *_version: int) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


def _hash_trees() -> str:
    digest = hashlib.sha256()
    firmware = str(firmware_dir())
    for root in (maskbench_core.__path__[0], maskbench_worker.__path__[0], firmware):
        for entry in _files(root):
            if not entry.name.endswith(_NOT_FIRMWARE) if root == firmware else entry.name.endswith(_CODE):
                stat = entry.stat()
                digest.update(os.fsencode(entry.path.removeprefix(root)) + b"\0")
                digest.update(_contents_hash(entry.path, stat.st_ctime_ns, stat.st_mtime_ns, stat.st_size))
    return digest.hexdigest()[:32]


def fingerprint() -> str:
    """Of the files as they are now. Only those that changed since the last call are read."""
    for _ in range(10):
        # An editor may replace a file during the walk.
        with suppress(FileNotFoundError):
            return _hash_trees()
    return _hash_trees()
