"""The files beside a config that lies outside its repository, and the one tree that they make with it."""

import hashlib
import os
import posixpath
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from maskbench_core.errors import BadInputError, CannotRunError
from maskbench_core.reading.attachments import check_total
from maskbench_core.reading.checkouts import read_folder
from maskbench_core.reading.disk import DiskTree, checkout_around, in_disk_tree
from maskbench_core.reading.limits import MAX_FILE_BYTES
from maskbench_core.reading.text import read_file
from maskbench_core.reading.trees import Found, SentTree, Tree, folder_of, is_below, joined, relative


class Wrapper(ABC):
    """It never changes, so that an edit made meanwhile cannot pass for a commit's doing."""

    def __init__(self, tree: Tree, top: str, folder: str, links: Mapping[str, str]) -> None:
        self.tree = tree
        #: Of all its files, and of the config.
        self.top, self.folder = top, folder
        #: The paths that lead into the checkout, each with its place in the repository.
        self.links = links

    def in_checkout(self, path: str) -> str | None:
        link = next((each for each in self.links if is_below(path, each)), None)
        return None if link is None else joined(self.links[link], relative(path, link))

    @property
    @abstractmethod
    def whole(self) -> "SentWrapper":
        """Read to its last file, as a build command needs it."""


class SentWrapper(Wrapper):
    def __init__(self, files: Mapping[str, bytes], config_folder: str, links: Mapping[str, str]) -> None:
        """All paths are relative to the wrapper's own folder, and those of links may leave it."""
        top = "/".join(["wrapper"] * (1 + max((each.split("/").count("..") for each in links), default=0)))
        self.files = {joined(top, name): contents for name, contents in files.items()}
        #: They mean nothing in a scratch copy.
        self.absolute = {each.lstrip("/") for each in links if each.startswith("/")}
        placed = {joined(top, each).lstrip("/"): target for each, target in links.items()}
        super().__init__(SentTree(self.files), top, joined(top, config_folder), placed)

    @property
    def whole(self) -> "SentWrapper":
        return self


class WrapperOnDisk(Wrapper):
    def __init__(self, folder: Path, checkout: Path) -> None:
        self._folder, self._checkout = folder.resolve(), checkout.resolve()
        tree = DiskTree(checkout_around(self._folder))
        top, links = in_disk_tree(tree.bounds), {in_disk_tree(self._checkout): "."}
        super().__init__(tree, top, in_disk_tree(self._folder), links)
        self._in_checkout: dict[str, str | None] = {".": None}

    def in_checkout(self, path: str) -> str | None:
        """By any link. The rest of the path is the commit's to follow, and not the working tree's."""
        if path not in self._in_checkout:
            above = self.in_checkout(folder_of(path))
            self._in_checkout[path] = (
                joined(above, posixpath.basename(path)) if above else _place_in(self._checkout, f"/{path}")
            )
        return self._in_checkout[path]

    @cached_property
    def whole(self) -> SentWrapper:
        files, links = read_wrapper(self._folder, self._checkout)
        return SentWrapper(files, ".", links)


def digest_of(config: bytes, files: Mapping[str, bytes]) -> str:
    named = sorted((name, hashlib.sha256(contents).digest()) for name, contents in files.items())
    return hashlib.sha256(repr((config, named)).encode()).hexdigest()[:12]


def _place_in(checkout: Path, path: str | Path) -> str | None:
    with suppress(ValueError):
        return Path(os.path.realpath(path)).relative_to(checkout).as_posix()
    return None


def read_wrapper(folder: Path, checkout: Path | None) -> tuple[dict[str, bytes], dict[str, str]]:
    """The files and links of a `SentWrapper`. What is hidden may hold tokens, and stays behind."""
    links = {os.path.relpath(checkout, folder): ".", str(checkout): "."} if checkout else {}

    def is_wanted(path: Path) -> bool:
        if path.name.startswith("."):
            return False
        if checkout and (place := _place_in(checkout, path)):
            links[path.relative_to(folder).as_posix()] = place
            return False
        return not os.path.lexists(path / ".git")

    def check(count: int, size: int) -> None:
        try:
            check_total(count, size)
        except BadInputError as error:
            limit = error.message.removeprefix("names ")
            message = f"holds {limit}; give the config and its wrapper a folder of their own"
            raise BadInputError(message, source=str(folder)) from None

    files = {}
    for name, member in read_folder(folder, is_wanted, check).items():
        if member.kind != "link":
            files[name] = member.contents
        elif os.path.isdir(folder / name):  # noqa: PTH112 (loops)
            raise BadInputError("is a link to a folder; copy its files here", source=str(folder / name))
        elif os.path.isfile(folder / name):  # noqa: PTH113 (loops)
            files[name] = read_file(folder / name, MAX_FILE_BYTES)
    return files, links


class Overlay(Tree):
    """The wrapper's tree, with the repository behind the config's folder and wherever its checkout is."""

    def __init__(self, wrapper: Wrapper, upstream: Tree, root: str = ".") -> None:
        """`root` is the repository's in `upstream`."""
        self.wrapper = wrapper
        self._upstream, self._root = upstream, root
        #: What has been read: the wrapper's files, and the paths of the repository's.
        self.own_files: dict[str, bytes] = {}
        self.upstream_paths: set[str] = set()

    def _places(self, path: str) -> list[tuple[Tree, str]]:
        if (inside := self.wrapper.in_checkout(path)) is not None:
            return [(self._upstream, joined(self._root, inside))]
        if not is_below(path, self.wrapper.folder):
            return [(self.wrapper.tree, path)]
        behind = joined(self._root, relative(path, self.wrapper.folder))
        return [(self.wrapper.tree, path), (self._upstream, behind)]

    def _first(self, path: str) -> tuple[Tree, str] | None:
        return next(((tree, there) for tree, there in self._places(path) if tree.find(there)), None)

    def find(self, path: str) -> Found | None:
        if (first := self._first(path)) and (found := first[0].find(first[1])):
            return found._replace(real=f"{first[0] is self._upstream} {found.real}")
        return Found("folder", path) if any(is_below(each, path) for each in self.wrapper.links) else None

    def children(self, folder: str) -> Iterable[str]:
        names = {
            name
            for tree, there in self._places(folder)
            if tree.is_folder(there)
            for name in tree.children(there)
        }
        if is_below(folder, self.wrapper.top):
            names |= {posixpath.basename(each) for each in self.wrapper.links if folder_of(each) == folder}
        return names

    def glob(self, folder: str, pattern: str) -> list[str]:
        """`**` finds each file of a checkout that lies beside the config twice."""
        return sorted({self._first(path) or path: path for path in super().glob(folder, pattern)}.values())

    def read(self, paths: Collection[str]) -> dict[str, bytes]:
        by_tree: dict[Tree, dict[str, str]] = defaultdict(dict)
        for path in paths:
            first = self._first(path)
            assert first
            by_tree[first[0]][path] = first[1]
        files: dict[str, bytes] = {}
        for tree, places in by_tree.items():
            read = tree.read(set(places.values()))
            files |= {path: read[there] for path, there in places.items()}
            if tree is self._upstream:
                self.upstream_paths |= read.keys()
            else:
                self.own_files |= read
        return files

    def pass_over(self, link: str, *, is_source: bool) -> None:
        if first := self._first(link):
            first[0].pass_over(first[1], is_source=is_source)

    def hidden(self) -> list[str]:
        """The repository's files in place of which the wrapper's were read."""
        paths = []
        for tree, there in (place for path in sorted(self.own_files) for place in self._places(path)[1:]):
            # The wrapper may stand in for a submodule that is missing.
            with suppress(CannotRunError):
                paths += [relative(there, self._root)] * tree.is_file(there)
        return paths
