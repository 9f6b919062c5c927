"""Where the paths of a config lead: to a disk, into a commit, or among the files of an upload."""

import os
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path, PurePosixPath

from maskbench_core.errors import BadInputError
from maskbench_core.reading.attachments import normalise, stays_inside
from maskbench_core.reading.checkouts import Checkout, read_folder
from maskbench_core.reading.disk import DiskTree, checkout_around, in_disk_tree
from maskbench_core.reading.limits import MAX_FILE_BYTES
from maskbench_core.reading.text import read_file
from maskbench_core.reading.trees import Tree, is_below, joined, relative

NO_CHECKOUT = (
    "a build command runs only in a checkout on your own machine, or for a project that an admin of the "
    "server has registered; leave out --server, register the project, or send the built ELF instead"
)


@dataclass(frozen=True)
class Place:
    tree: Tree
    #: It may have wildcards.
    path: str

    def as_pattern(self, own_folder: str) -> tuple[str, str]:
        """A folder, and a pattern from there. What it shares with the config's folder is no pattern."""
        start = posixpath.commonpath([self.path, own_folder]) or "."
        return start, relative(self.path, start)


def shortest_names(place: Place, others: Collection[Place]) -> Iterator[str]:
    """As much of its path as tells it from the others."""
    parts = place.path.split("/")
    rivals = [other.path.split("/") for other in others if other.path != place.path]
    for length in range(1, len(parts) + 1):
        if not any(rival[-length:] == parts[-length:] for rival in rivals):
            yield "/".join(parts[-length:])
    yield from (f"{copy}/{parts[-1]}" for copy in count(2))


class Workspace(ABC):
    def __init__(self, tree: Tree, folder: str) -> None:
        #: The config's own. Nothing is read outside this tree unless the config names it.
        self.tree = tree
        self.folder = folder

    @abstractmethod
    def place(self, typed: str, may_leave: bool) -> Place:
        """Raises BadInputError for what lies outside the tree, unless it may and can."""

    @abstractmethod
    def read_single(self, typed: str) -> bytes:
        """An image, a profile or known answers."""

    @abstractmethod
    def names_for(self, place: Place, others: Collection[Place]) -> Iterator[str]:
        """Without end, the best first: of a single file, or of a folder from another tree."""

    def pack_checkout(self) -> dict[str, bytes]:
        """All that a build command gets a copy of."""
        raise BadInputError(NO_CHECKOUT)


class Enclosed(Workspace):
    """Nothing outside its tree exists."""

    #: For messages.
    whole, if_missing = "the folder", ""

    def place(self, typed: str, may_leave: bool) -> Place:
        if not stays_inside(path := joined(self.folder, normalise(typed))):
            raise BadInputError(f"{typed!r} is outside {self.whole}")
        return Place(self.tree, path)

    def read_single(self, typed: str) -> bytes:
        path = self.place(typed, may_leave=True).path
        if (found := self.tree.find(path)) and found.kind == "dead link":
            raise BadInputError(f"{self.shown(path)!r} is a link to outside {self.whole}, or to nothing")
        if not self.tree.is_file(path):
            raise BadInputError(f"there is no file {self.shown(path)!r}{self.if_missing}")
        return self.tree.read([path])[path]

    def shown(self, path: str) -> str:
        return path

    def names_for(self, place: Place, others: Collection[Place]) -> Iterator[str]:
        if PurePosixPath(place.path).is_relative_to(self.folder):
            yield PurePosixPath(place.path).relative_to(self.folder).as_posix()
        names = ("repository/" * depth + place.path for depth in count())
        yield from (name for name in names if not self.tree.find(joined(self.folder, name)))


class OnDisk(Workspace):
    """The tree is the checkout around the config, or without one the config's folder."""

    def __init__(self, folder: Path) -> None:
        self._as_typed, self._real = folder, folder.resolve()
        self._own = DiskTree(checkout_around(self._real))
        self._trees = {self._own.bounds: self._own}
        super().__init__(self._own, in_disk_tree(self._real))

    def place(self, typed: str, may_leave: bool) -> Place:
        path = Path(os.path.normpath(self._real / os.path.expanduser(normalise(typed))))  # noqa: PTH111
        if not may_leave:
            if not path.is_relative_to(self._own.bounds):
                raise BadInputError(
                    f"{typed!r} is outside the folder of the config, and any checkout around it; "
                    "if it is in another repository, name that with --repo"
                )
            return Place(self.tree, in_disk_tree(path))
        fixed = Path(*takewhile(lambda part: not {"*", "?"} & set(part), path.parts))
        real = Path(os.path.realpath(fixed))
        if fixed.is_relative_to(self._own.bounds) and real.is_relative_to(self._own.bounds):
            return Place(self.tree, in_disk_tree(path))
        bounds = checkout_around(fixed)
        bounds = bounds if real.is_relative_to(bounds.resolve()) else fixed
        return Place(self._trees.setdefault(bounds, DiskTree(bounds)), in_disk_tree(path))

    def read_single(self, typed: str) -> bytes:
        return read_file(self._as_typed / os.path.expanduser(normalise(typed)), MAX_FILE_BYTES)  # noqa: PTH111

    def names_for(self, place: Place, others: Collection[Place]) -> Iterator[str]:
        # As it was typed, so that the command which repeats a run finds it from the same folder.
        if place.tree is self.tree and place.path != self.folder and is_below(place.path, self.folder):
            yield relative(place.path, self.folder)
        yield from shortest_names(place, others)

    def pack_checkout(self) -> dict[str, bytes]:
        top = self._own.bounds
        return Checkout(read_folder(top)).packed(self._real.relative_to(top).as_posix())
