"""Keeps other accounts out of our files, without changing a folder that is not ours alone."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from maskbench_core.errors import CannotRunError

_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def make_private(path: Path) -> None:
    """Of a file or folder of ours, if it exists. Refuses one in which our data would not stay private."""
    try:
        owner, mode = path.lstat().st_uid, path.stat().st_mode
    except OSError:
        return
    remedy = "remove it, or keep maskbench's data in a folder of your own"
    # Anyone can take a name in a folder such as /tmp before we do.
    if owner != os.geteuid() and path.parent.stat().st_mode & stat.S_ISVTX:
        raise CannotRunError(f"{path} belongs to another account; {remedy}")
    try:
        if mode & _OTHERS:
            path.chmod(stat.S_IMODE(mode) & ~_OTHERS)
    except OSError as error:
        # We add nothing to what is read-only, and its owner may share it with a group on purpose.
        if mode & stat.S_IRWXO and os.access(path, os.W_OK):
            raise CannotRunError(
                f"{path} is open to every account, and cannot be made private ({error.strerror}); {remedy}"
            ) from None


def make_private_folder(folder: Path) -> None:
    """Whoever comes to write there reports a folder that could not be made."""
    with suppress(OSError):
        folder.mkdir(0o700)
    make_private(folder)


def close_folder(folder: Path, ours: Sequence[str]) -> bool:
    """Makes the folder private if it is new, or holds only names that match `ours`. Says whether it is so."""
    try:
        if not folder.exists():
            folder.mkdir(0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if status.st_uid != os.geteuid():
            return False
        if not status.st_mode & _OTHERS:
            return True
        is_shared = status.st_mode & stat.S_ISVTX or folder == Path(os.environ.get("HOME", "/")).resolve()
        if is_shared or not all(
            any(fnmatchcase(each.name, name) for name in ours) for each in folder.iterdir()
        ):
            return False
        folder.chmod(stat.S_IMODE(status.st_mode) & ~_OTHERS)
    except OSError:
        return False
    return True
