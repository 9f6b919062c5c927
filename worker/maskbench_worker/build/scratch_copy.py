"""A copy of a checkout for a build command, and the way back to the file that it wrote."""

import errno
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from maskbench_core.reading.attachments import stays_inside
from maskbench_core.reading.checkouts import Layout, Member, members_of
from maskbench_core.reading.trees import joined
from maskbench_worker.failure import RunFailedError

#: Where the command sees the copy. Images hold such paths, so it is the same on every machine.
MOUNT = Path("/build")
_OF_THE_NAMES = (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG, errno.ENOENT)


def unpack(layout: Layout, archives: Mapping[str, bytes], top: Path, without: str) -> None:
    """`without` is the ELF, since one that is left from an earlier build must never be measured."""
    members = {path: Member("link", os.fsencode(text)) for path, text in layout.links.items()}
    for name, folder in layout.archives:
        for path, member in members_of(archives[name]):
            members.setdefault(joined(folder, path), member)
    # The newest is a second old, so that all that the build writes is newer.
    times, now = sorted({each.time for each in members.values()}, reverse=True), int(time.time())
    moments = {each: now - 1 - age for age, each in enumerate(times)}
    # Folders come first, so that nothing is ever written through a link.
    folders = {layout.start, *(os.path.dirname(path) for path in members)}  # noqa: PTH120
    try:
        if not all(map(stays_inside, (*members, *folders))):
            raise OSError(errno.ENOENT, "it leaves its folder", "a path")
        for folder in folders:
            (top / folder).mkdir(parents=True, exist_ok=True)
        for path, member in members.items():
            _write(top / path, member, moments[member.time])
    except OSError as error:
        if error.errno not in _OF_THE_NAMES:
            raise
        name = str(error.filename2 or error.filename).removeprefix(f"{top}/")
        raise RunFailedError("build_failed", f"{name} cannot be copied: {error.strerror}") from None
    if (stale := locate(top, without)) and stale.is_file():
        stale.unlink()


def _write(path: Path, member: Member, moment: int) -> None:
    if member.kind == "link":
        path.symlink_to(os.fsdecode(member.contents.replace(b"\0", b"")))
        return
    with path.open("xb") as file:
        file.write(member.contents)
    path.chmod(0o755 if member.kind == "program" else 0o644)
    os.utime(path, (moment, moment))


def locate(top: Path, path: str) -> Path | None:
    """Where the command would find it. None if links lead out of the copy."""
    real = Path(os.path.realpath(top / path))
    with suppress(ValueError):
        real = real if real.is_relative_to(top) else Path(os.path.realpath(top / real.relative_to(MOUNT)))
    return real if real.is_relative_to(top) else None


def images_in(top: Path, start: Path) -> list[str]:
    """The ELF executables for Arm, by their paths from `start`."""
    found = []
    for folder, _, names in os.walk(top):
        for path in (Path(folder, name) for name in names):
            with suppress(OSError):
                if path.is_file() and not path.is_symlink():
                    with path.open("rb") as file:
                        header = file.read(20)
                    if header.startswith(b"\x7fELF") and header[16:] == b"\2\0\x28\0":
                        found.append(os.path.relpath(path, start))
    return sorted(found)
