"""A whole checkout, which a build command needs, and the archives in which it travels to a worker."""

import io
import os
import stat
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from maskbench_core.errors import BadInputError
from maskbench_core.model import Record
from maskbench_core.reading.attachments import LINKED_SUFFIXES
from maskbench_core.reading.limits import MAX_CHECKOUT_BYTES, MAX_CHECKOUT_FILES
from maskbench_core.reading.text import read_file
from maskbench_core.reading.trees import folder_of

#: No file that a user sends can have such a name, so none can pass for a checkout.
LAYOUT = "/checkout/layout"
#: Most commits change few of them, and the store keeps each once.
_ARCHIVES = 32
#: A build remakes what is older than its sources. Objects are the oldest, then come a wrapper's files,
#: then those that git does not track, in the order of their own times.
OF_OBJECTS, OF_A_WRAPPER, OF_TRACKED_FILES = 0, 1, 1 << 64


class Member(NamedTuple):
    kind: Literal["file", "program", "link"]
    #: Of a link, its text.
    contents: bytes
    #: Only their order counts.
    time: int = OF_TRACKED_FILES


class Layout(Record):
    """Paths are relative to the top of the scratch copy."""

    #: Where the command starts.
    start: str = "."
    #: Each archive with a folder to unpack it in. Of two files with one path, the earlier stays.
    archives: list[tuple[str, str]] = []
    links: dict[str, str] = {}
    #: Submodules that could not be had, each with how to get it.
    missing: dict[str, str] = {}
    ignores_files: bool = False


@dataclass(frozen=True)
class Checkout:
    members: Mapping[str, Member]
    missing: dict[str, str] = field(default_factory=dict)
    #: Whether what git ignores is left out.
    ignores_files: bool = False

    def archives(self, name: str = "part") -> dict[str, bytes]:
        """The same members give the same bytes."""
        parts: dict[int, list[str]] = defaultdict(list)
        for path in sorted(self.members):
            parts[zlib.crc32(os.fsencode(folder_of(path))) % _ARCHIVES].append(path)
        return {f"/checkout/{name}-{number}": self._archive(parts[number]) for number in sorted(parts)}

    def _archive(self, paths: list[str]) -> bytes:
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as archive:
            for path in paths:
                kind, contents, time = self.members[path]
                header = tarfile.TarInfo(path)
                header.size, header.uname = len(contents), kind
                header.mtime = OF_OBJECTS if path.endswith(LINKED_SUFFIXES) else time
                archive.addfile(header, io.BytesIO(contents))
        return packed.getvalue()

    def packed(self, start: str) -> dict[str, bytes]:
        archives = self.archives()
        return self.with_layout(archives, Layout(start=start, archives=[(each, ".") for each in archives]))

    def with_layout(self, archives: Mapping[str, bytes], layout: Layout) -> dict[str, bytes]:
        whole = layout | Layout(missing=self.missing, ignores_files=self.ignores_files)
        return {LAYOUT: whole.model_dump_json().encode(), **archives}


def notes_on_missing(packed: Mapping[str, bytes]) -> list[str]:
    missing = Layout.model_validate_json(packed[LAYOUT]).missing if packed else {}
    return [f"the build lacked the submodule {path!r}: {why}" for path, why in missing.items()]


def members_of(packed: bytes) -> Iterator[tuple[str, Member]]:
    with tarfile.open(fileobj=io.BytesIO(packed), mode="r:") as archive:
        for header in archive:
            contents = packed[header.offset_data : header.offset_data + header.size]
            yield header.name, Member(header.uname, contents, int(header.mtime))  # type: ignore[arg-type]


def check_checkout_size(count: int, size: int) -> None:
    if count > MAX_CHECKOUT_FILES or size > MAX_CHECKOUT_BYTES:
        raise BadInputError(
            f"a build copies at most {MAX_CHECKOUT_FILES:,} files and {MAX_CHECKOUT_BYTES >> 20} MiB, and "
            "there is more; have git ignore what the build does not need"
        )


def read_folder(
    top: Path,
    is_wanted: Callable[[Path], bool] = lambda path: path.name != ".git",
    check: Callable[[int, int], None] = check_checkout_size,
) -> dict[str, Member]:
    """All in it and below, but for the folders and files that are not wanted. No link is followed."""
    found: dict[Path, os.stat_result] = {}
    pending, size = [top], 0
    try:
        while pending:
            for path in filter(is_wanted, pending.pop().iterdir()):
                if stat.S_ISDIR((status := path.lstat()).st_mode):
                    pending.append(path)
                elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                    found[path] = status
                    check(len(found), size := size + status.st_size)
    except OSError as error:
        raise BadInputError(f"cannot be read: {error.strerror}", source=error.filename) from None
    return {path.relative_to(top).as_posix(): read_member(path, status) for path, status in found.items()}


def read_member(path: Path, status: os.stat_result) -> Member:
    time = max(status.st_mtime_ns, OF_A_WRAPPER + 1)
    if stat.S_ISLNK(status.st_mode):
        return Member("link", os.fsencode(path.readlink()), time)
    kind: Literal["file", "program"] = "program" if status.st_mode & stat.S_IXUSR else "file"
    return Member(kind, read_file(path, status.st_size), time)
