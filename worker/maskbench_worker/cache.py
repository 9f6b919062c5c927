"""The build cache: what a worker can make again. Any part of it may be lost or damaged at any time.

An entry is one file with a checksum, and a damaged one counts as missing. Nothing is built inside the
cache, and a reader holds an entry in memory, so deleting one never harms a build that is under way.
"""

import hashlib
import os
import re
import shutil
import struct
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from filelock import FileLock, Timeout

from maskbench_host.folders import cache_dir, cache_limit_bytes

#: The cache's folders. That of the cloned repositories is not ours.
Kind = Literal["builds", "images", "rtl", "native", "firmware"]
Parts = list[bytes]

#: The user may have named a folder with files of their own as the cache, so only these names are deleted.
_OURS = re.compile(r"(?P<entry>[0-9a-f]{2}|[0-9a-f]{32,40}|lib\w+-[0-9a-f]{16}|\.building-\w+)(\..+)?")
_UNFINISHED = (".lock", ".partial")
_LENGTH = struct.Struct("<Q")
_CHECKSUM_BYTES = 32
_BLOCK_BYTES = 4096
#: After this long, a lock's holder may be frozen, and the waiter does the work too.
_PATIENCE_SECONDS = 120
#: What was touched this recently may belong to a process that is at work.
_AT_WORK_SECONDS = 3600
#: A trim frees this part of the limit, and the next is due once that much has been written.
_SLACK = 0.1


@contextmanager
def turn(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Spares two processes making `path` at once. Without `wait`, raises Timeout if another is at it."""
    lock = path.with_name(f"{path.name}.lock")
    with ExitStack() as stack:
        try:
            lock.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(lock, timeout=_PATIENCE_SECONDS * wait))
            stack.callback(lock.unlink, missing_ok=True)
        except Timeout:
            if not wait:
                raise
        except OSError:
            pass  # The cache is being deleted, or takes no file.
        yield


@dataclass(frozen=True)
class Entry:
    kind: Kind
    key: str

    @property
    def path(self) -> Path:
        return cache_dir() / self.kind / self.key

    def read(self) -> Parts | None:
        """None unless it is whole."""
        try:
            stored = self.path.read_bytes()
        except OSError:
            return None
        if stored[:_CHECKSUM_BYTES] != self._checksum(body := stored[_CHECKSUM_BYTES:]):
            return None
        with suppress(OSError):
            os.utime(self.path)
        parts, at = [], 0
        while at < len(body):
            start = at + _LENGTH.size
            at = start + _LENGTH.unpack_from(body, at)[0]
            parts.append(body[start:at])
        return parts

    def write(self, parts: Parts) -> None:
        """A cache that takes no file only costs time."""
        body = b"".join(_LENGTH.pack(len(part)) + part for part in parts)
        with suppress(OSError):
            write_whole(self.path, self._checksum(body) + body)

    def read_or_make(self, make: Callable[[], Parts], *, wait: bool = True) -> Parts:
        """Nothing is kept if `make` raises. `wait` is as for `turn`."""
        if (parts := self.read()) is None:
            with turn(self.path, wait=wait):
                if (parts := self.read()) is None:
                    self.write(parts := make())
        return parts

    def _checksum(self, body: bytes) -> bytes:
        return hashlib.sha256(self.key.encode() + body).digest()


def write_whole(path: Path, contents: bytes) -> None:
    """The file appears whole or not at all. It does not appear if the cache is deleted meanwhile."""
    partial = path.with_name(f"{path.name}.{uuid.uuid4().hex}.partial")
    with suppress(FileNotFoundError):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(contents)
            partial.replace(path)
        except OSError as error:
            error.filename = error.filename or str(path.parent)
            raise
        finally:
            partial.unlink(missing_ok=True)
    note_growth(len(contents))


def note_use(folder: Path) -> None:
    """Of a folder that is read in place, and whose own times must not change."""
    with suppress(OSError):
        folder.with_name(f"{folder.name}.used").touch()


def note_growth(size: int) -> None:
    """Trims the cache when that is due, and otherwise costs one short write.

    The ledger has a line with the limit and the time of the last trim, then a byte for each block since.
    """
    ledger, limit = cache_dir() / "builds" / "ledger", cache_limit_bytes()
    with suppress(OSError):
        ledger.parent.mkdir(parents=True, exist_ok=True)
        with ledger.open("a+b") as file:
            file.write(b"." * -(-size // _BLOCK_BYTES))
            written = file.tell()
            file.seek(0)
            last = re.match(rb"(\d+) (\d+)\n", file.read(64))
        is_recent = last and int(last[1]) == limit and abs(time.time() - int(last[2])) < _AT_WORK_SECONDS
        if not (last and is_recent) or (written - last.end()) * _BLOCK_BYTES > limit * _SLACK:
            with turn(ledger, wait=False):
                ledger.write_text(f"{limit} {int(time.time())}\n")
                _trim(int(limit * (1 - _SLACK)))


@dataclass
class _Found:
    """An entry, with the files that go with it."""

    paths: list[Path] = field(default_factory=list)
    size: int = 0
    used_at: float = 0
    is_read_in_place: bool = False


def _trim(room: int) -> None:
    """Removes what killed processes left, and the entries that were used least recently."""
    at_work_since = time.time() - _AT_WORK_SECONDS
    entries: defaultdict[tuple[Kind, str], _Found] = defaultdict(_Found)
    for kind, name, item in _items():
        with suppress(FileNotFoundError):
            path, status = Path(item.path), item.stat(follow_symlinks=False)
            is_folder = item.is_dir(follow_symlinks=False)
            if item.name.endswith(_UNFINISHED) or (is_folder and kind != "firmware"):
                if status.st_mtime < at_work_since:
                    _remove(path)
                continue
            below = [each.lstat() for each in path.rglob("*")] if is_folder else []
            found = entries[kind, name]
            found.paths.append(path)
            found.size += sum(-(-each.st_size // _BLOCK_BYTES) * _BLOCK_BYTES for each in (status, *below))
            found.used_at = max(found.used_at, status.st_mtime)
            found.is_read_in_place = kind in ("firmware", "native")
    excess = sum(found.size for found in entries.values()) - room
    for found in sorted(entries.values(), key=lambda found: found.used_at):
        if excess > 0 and not (found.is_read_in_place and found.used_at > at_work_since):
            excess -= found.size
            for path in found.paths:
                _remove(path)


def _items() -> Iterator[tuple[Kind, str, "os.DirEntry[str]"]]:
    for kind in get_args(Kind):
        with suppress(FileNotFoundError), os.scandir(cache_dir() / kind) as items:
            yield from ((kind, ours["entry"], item) for item in items if (ours := _OURS.fullmatch(item.name)))


def _remove(path: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
