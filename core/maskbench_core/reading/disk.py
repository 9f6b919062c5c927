"""The user's files on this machine."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from maskbench_core.errors import BadInputError
from maskbench_core.reading.attachments import check_total
from maskbench_core.reading.limits import MAX_FILE_BYTES
from maskbench_core.reading.text import read_file
from maskbench_core.reading.trees import Found, Tree, is_below

#: What holds one of these is a checkout of pqm4, mupq or PQClean, with or without git.
_OF_A_CHECKOUT = ("crypto_kem", "crypto_sign", "mupq", "pqclean")


def checkout_around(folder: Path) -> Path:
    """With any that has it as a submodule, or else the folder itself. A home folder is never one."""
    found, below = folder, ""
    for each in (folder, *folder.parents[:-1]):
        if each == Path.home():
            break
        if os.path.isdir(each / ".git"):  # noqa: PTH112 (false where it cannot be read)
            return each
        if below in _OF_A_CHECKOUT or os.path.lexists(each / ".git"):
            found = each
        below = each.name
    return found


def in_disk_tree(path: Path) -> str:
    return path.relative_to(path.anchor).as_posix()


class DiskTree(Tree):
    """Its root is the disk's, so that every folder has a name, and it shows only what lies in `bounds`.

    It goes on showing each file and folder as it first saw it.
    """

    def __init__(self, bounds: Path) -> None:
        self.bounds = bounds
        self._root, self._real_bounds = Path(bounds.anchor), bounds.resolve()
        self._found: dict[str, Found | None] = {}
        self._children: dict[str, list[str]] = {}
        self._contents: dict[str, bytes] = {}

    def find(self, path: str) -> Found | None:
        if path not in self._found:
            self._found[path] = None
            with suppress(OSError, ValueError):
                self._found[path] = self._look_up(path)
        return self._found[path]

    def _look_up(self, path: str) -> Found | None:
        if not is_below(path, in_disk_tree(self.bounds)) or not os.path.lexists(self._root / path):
            return None
        real = Path(os.path.realpath(self._root / path))
        if not real.is_relative_to(self._real_bounds) or not os.path.exists(real):  # noqa: PTH110 (loops)
            return Found("dead link", path)
        return (
            Found("folder" if real.is_dir() else "file", str(real))
            if real.is_dir() or real.is_file()
            else None
        )

    def children(self, folder: str) -> Iterable[str]:
        if folder not in self._children:
            self._children[folder] = []
            with suppress(OSError):
                self._children[folder] = [each.name for each in (self._root / folder).iterdir()]
        return self._children[folder]

    def read(self, paths: Collection[str]) -> dict[str, bytes]:
        files: dict[str, bytes] = {}
        size = 0
        for path in paths:
            if path not in self._contents:
                self._contents[path] = read_file(self._root / path, MAX_FILE_BYTES)
            files[path] = self._contents[path]
            check_total(len(paths), size := size + len(files[path]))
        return files

    def pass_over(self, link: str, *, is_source: bool) -> None:
        if os.path.exists(path := self._root / link):  # noqa: PTH110 (loops)
            name = path.relative_to(self.bounds).as_posix()
            raise BadInputError(f"{name!r} is a link to outside {self.bounds}; copy its target there")
