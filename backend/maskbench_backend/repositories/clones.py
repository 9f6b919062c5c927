"""The bare clones in the cache: kept sound, changed by one process at a time, and dropped with their project.

A clone's seal is a hash of the names, sizes and times of its files as our last fetch left them. While it
matches, the clone is trusted. Otherwise git checks the clone, and one that fails is fetched afresh.
"""

import hashlib
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from maskbench_backend.repositories.git import Repository
from maskbench_backend.repositories.git_process import (
    WAIT_SECONDS,
    GitError,
    GitRefusalError,
    OnWait,
    run_long_git,
)
from maskbench_core.resources import stamp
from maskbench_host.folders import cache_dir

_KEY_LENGTH = 24
_PATIENCE_SECONDS = 10
#: Another store may share the cache, so a clone that ours does not know may still be in use.
_UNUSED_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Owner:
    """The project for which a repository is fetched: its own, or that of a submodule."""

    url: str
    on_wait: OnWait = lambda: None


class _Clone(Repository):
    def __init__(self, folder: Path) -> None:
        self.git_dir = self.root = folder
        self.has_work_tree = False

    def git(self, *arguments: str, given: bytes = b"") -> bytes:
        try:
            return super().git(*arguments, given=given)
        except GitRefusalError as error:
            if error.is_fatal or "error: " in error.said:
                self._unseal()
            raise

    def blobs(self, keys: Sequence[str]) -> Iterator[bytes]:
        try:
            yield from super().blobs(keys)
        except GitError:
            self._unseal()
            raise

    def _unseal(self) -> None:
        """A failing disk changes a file's bytes, but not its size or times."""
        with suppress(OSError):
            self.root.with_suffix(".seal").unlink()


def _key(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:_KEY_LENGTH]


def open_clone(url: str, owner: Owner, fetch_into: Callable[[Path], None], *, refresh: bool) -> Repository:
    name = _key(url) if url == owner.url else f"{_key(owner.url)}-{_key(url)}"
    folder = cache_dir() / "repositories" / name
    try:
        with _locked(folder, owner.on_wait):
            if not _is_sound(folder, owner.on_wait):
                _fetch_afresh(folder, fetch_into, owner.on_wait)
            elif refresh:
                # Damage may be why it fails.
                folder.with_suffix(".seal").unlink(missing_ok=True)
                fetch_into(folder)
            folder.with_suffix(".seal").write_bytes(_seal(folder))
    except OSError as error:
        raise GitError(f"cannot keep a clone of {url} in {folder.parent}: {error.strerror}") from None
    return _Clone(folder)


@contextmanager
def _locked(folder: Path, on_wait: OnWait) -> Iterator[None]:
    lock = FileLock(folder.with_suffix(".lock"))
    while not lock.is_locked:
        try:
            lock.acquire(WAIT_SECONDS)
        except Timeout:
            on_wait()
    try:
        yield
    finally:
        lock.release()


def _seal(folder: Path) -> bytes:
    stamps = [(str(path), stamp(path)) for path in sorted(folder.rglob("*"))]
    return hashlib.sha256(repr(stamps).encode()).hexdigest().encode()


def _is_sound(folder: Path, on_wait: OnWait) -> bool:
    if not folder.is_dir():
        return False
    with suppress(FileNotFoundError):
        if folder.with_suffix(".seal").read_bytes() == _seal(folder):
            return True
    _clear_leftovers(folder, on_wait)
    try:
        run_long_git(folder, "fsck", "--no-dangling", "--no-progress", on_wait=on_wait)
    except GitError:
        return False
    return True


def _clear_leftovers(folder: Path, on_wait: OnWait) -> None:
    """Of a git that was killed. Our own hold the clone's lock, but one that was started by hand does not."""
    leftovers = [*folder.rglob("*.lock"), *folder.glob("packed-refs.new"), *folder.glob("objects/**/tmp_*")]
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while leftovers and (pid := _git_at_work_in(folder)):
        if time.monotonic() > deadline:
            raise GitError(f"the clone {folder} is in use by a git with the process id {pid}")
        on_wait()
        time.sleep(WAIT_SECONDS)
    for path in leftovers:
        _delete(path)


def _git_at_work_in(folder: Path) -> int | None:
    import psutil  # slow to import, and rarely needed

    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.name().startswith("git") and (
                Path(process.cwd()).is_relative_to(folder.resolve())
                or any(str(folder) in word for word in process.cmdline())
            ):
                return process.pid
    return None


def _fetch_afresh(folder: Path, fetch_into: Callable[[Path], None], on_wait: OnWait) -> None:
    """The old clone goes only once the new one is whole."""
    fresh = folder.with_suffix(".new")
    _delete(fresh)
    fresh.mkdir(0o700)
    try:
        run_long_git(fresh, "init", "--quiet", "--bare", "--template=", on_wait=on_wait)
        fetch_into(fresh)
        _delete(folder)
        fresh.rename(folder)
    finally:
        _delete(fresh)


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def drop_clones(wanted: Callable[[], Iterable[str]], removed: str | None = None) -> None:
    """Of the projects whose URLs are not `wanted`: those of `removed` at once, and others once unused.

    One that is being fetched stays. So does its empty lock file, on which another process may be waiting.
    """
    parent = cache_dir() / "repositories"
    for folder in {
        path.with_suffix("") for path in parent.glob("[0-9a-f]" * _KEY_LENGTH + "*") if path.suffix != ".lock"
    }:
        key, parts = folder.name[:_KEY_LENGTH], [folder.with_suffix(each) for each in (".seal", ".new", "")]
        last_used = max((found.modified_ns for part in parts if (found := stamp(part))), default=0) / 1e9
        if (removed and key == _key(removed)) or last_used < time.time() - _UNUSED_SECONDS:
            # Asked under the lock, since the project may have been registered again by now.
            with suppress(Timeout), FileLock(folder.with_suffix(".lock"), timeout=0):
                if key not in map(_key, wanted()):
                    for part in parts:
                        _delete(part)
