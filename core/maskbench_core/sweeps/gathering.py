"""Collects the files of a config's benches, and then gives each a name that no other has."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from maskbench_core.errors import BadInputError
from maskbench_core.reading.attachments import check_total
from maskbench_core.reading.trees import Tree, folder_of, is_below, joined
from maskbench_core.sweeps.places import Place, Workspace


@dataclass(frozen=True)
class Single:
    """A file that includes nothing, so that its name can be short."""

    place: Place
    contents: bytes
    #: What its name must end with.
    suffix: str = ""


@dataclass(frozen=True)
class Matched:
    """A pattern, and the paths that it gave."""

    pattern: Place
    paths: tuple[str, ...]
    suffixes: tuple[str, ...]


#: The value of a key that names files. Text is left as it is.
Named = Place | Single | Matched | str
#: Among a key's folders, the config's own. It is left out while names are relative to it.
OWN_FOLDER = "\0"


class Gathering:
    """Code keeps its place among its neighbours, so that `#include "../x.h"` finds the same file."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._taken: dict[Tree, dict[str, bytes]] = defaultdict(dict)
        #: The folders that names must reach.
        self._held: dict[Tree, set[str]] = defaultdict(set, {workspace.tree: {workspace.folder}})
        self._singles: list[Single] = []

    def folder(self, typed: str, *, may_leave: bool = False, must_exist: bool = False) -> Place:
        place = self.workspace.place(typed, may_leave)
        if must_exist and not place.tree.is_folder(place.path):
            raise BadInputError(f"{typed!r} is not a folder")
        self.hold(place.tree, place.path)
        return place

    def hold(self, tree: Tree, folder: str) -> None:
        self._held[tree].add(folder)

    def take(self, tree: Tree, files: Mapping[str, bytes]) -> None:
        self._taken[tree] |= files
        self._held[tree] |= set(map(folder_of, files))
        everything = [contents for each in self._taken.values() for contents in each.values()]
        check_total(len(everything), sum(map(len, everything)))

    def taken_from(self, tree: Tree) -> list[str]:
        return list(self._taken[tree])

    def single(self, typed: str, suffix: str = "") -> Single:
        place, contents = self.workspace.place(typed, may_leave=True), self.workspace.read_single(typed)
        self._singles.append(Single(place, contents, "" if posixpath.splitext(place.path)[1] else suffix))
        return self._singles[-1]

    def named(self, sent: Mapping[str, bytes]) -> "Names":
        """`sent` are the files that the config had in it."""
        tops = {tree: _common_folder(folders) for tree, folders in self._held.items()}
        names = Names(Place(self.workspace.tree, self.workspace.folder), dict(sent))
        elsewhere = [Place(tree, top) for tree, top in tops.items() if tree is not self.workspace.tree]
        rivals = [*elsewhere, *(each.place for each in self._singles)]
        names.mount(
            Place(self.workspace.tree, tops[self.workspace.tree]), ".", self._taken[self.workspace.tree]
        )
        for top in elsewhere:
            name = next(filter(names.is_free, self.workspace.names_for(top, rivals)))
            names.mount(top, name, self._taken[top.tree])
        for single in self._singles:
            names.add(single, self.workspace.names_for(single.place, rivals))
        check_total(len(names.files), sum(map(len, names.files.values())))
        return names


def _common_folder(folders: Iterable[str]) -> str:
    return posixpath.commonpath(list(folders)) or "."


class Names:
    def __init__(self, own_folder: Place, files: dict[str, bytes]) -> None:
        self.files = files
        self._own_folder = own_folder
        #: For each tree, the folder that holds all that was taken from it, and that folder's name.
        self._mounts: dict[Tree, tuple[str, str]] = {}
        self._singles: dict[Single, str] = {}

    def mount(self, top: Place, name: str, files: Mapping[str, bytes]) -> None:
        self._mounts[top.tree] = top.path, name
        self.files |= {self.of(Place(top.tree, path)): contents for path, contents in files.items()}

    def add(self, single: Single, candidates: Iterable[str]) -> None:
        names = (f"{each}{single.suffix}" for each in candidates)
        name = next(each for each in names if self.files.get(each) == single.contents or self.is_free(each))
        self.files[name], self._singles[single] = single.contents, name

    def is_free(self, name: str) -> bool:
        """Whether it neither is, holds nor lies in a file or a folder from elsewhere."""
        taken = [*self.files, *(each for _, each in self._mounts.values() if each != ".")]
        return not any(is_below(each, name) or is_below(name, each) for each in taken)

    def of(self, named: Place | Single | str) -> str:
        if isinstance(named, Place):
            top, name = self._mounts[named.tree]
            return joined(name, posixpath.relpath(f"/{named.path}", f"/{top}"))
        return named if isinstance(named, str) else self._singles[named]

    def of_all(self, named: Iterable[Named], sent: Tree) -> list[str]:
        """A pattern is matched again among the names, and is spelt out where it would take in more there."""
        names = []
        for each in named:
            if isinstance(each, Matched):
                pattern = self.of(each.pattern)
                exact = [self.of(Place(each.pattern.tree, path)) for path in each.paths]
                is_same = set(sent.files(".", pattern, each.suffixes)) == set(exact)
                names += [pattern] if is_same else exact
            elif each == OWN_FOLDER:
                names += {self.of(self._own_folder)} - {".", *names}
            else:
                names.append(self.of(each))
        return names
