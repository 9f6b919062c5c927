"""A tree of the user's files, wherever they are kept, and the patterns that choose among them."""

import posixpath
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from maskbench_core.errors import BadInputError
from maskbench_core.reading.attachments import normalise

_MAX_WILDCARDS = 4
_MAX_VISITED = 200_000


class Found(NamedTuple):
    #: A dead link leads out of the tree, or to nothing.
    kind: Literal["file", "folder", "dead link"]
    #: The same for every path that leads there.
    real: str


class Tree(ABC):
    """Paths are normalised and relative to its root, which is `.`. Links are followed inside it only."""

    @abstractmethod
    def find(self, path: str) -> Found | None: ...

    @abstractmethod
    def children(self, folder: str) -> Iterable[str]:
        """Their names."""

    @abstractmethod
    def read(self, paths: Collection[str]) -> dict[str, bytes]:
        """Of files. Raises BadInputError for one that is beyond the limits."""

    @abstractmethod
    def pass_over(self, link: str, *, is_source: bool) -> None:
        """Told of a dead link where code is wanted. Raises BadInputError if the code is there, outside."""

    def is_file(self, path: str) -> bool:
        return (found := self.find(path)) is not None and found.kind == "file"

    def is_folder(self, path: str) -> bool:
        return (found := self.find(path)) is not None and found.kind == "folder"

    def glob(self, folder: str, pattern: str) -> list[str]:
        """All that matches a pattern with `*`, `?` and `**/`. Wildcards pass over what is hidden."""
        pattern = re.sub(r"\*\*+(?!/)", "*", normalise(pattern))
        if len(re.findall(r"\*+|\?", pattern)) > _MAX_WILDCARDS:
            raise BadInputError(f"{pattern[:80]!r} has more than four wildcards")
        reached = [folder]
        for piece in re.sub(r"(?<=[^/*])\*\*+/", "*/**/", pattern).split("/"):
            reached = list(dict.fromkeys(path for each in reached for path in self._step(each, piece)))
        # Only the end of a path need show, since a tree may hide the folders above its own.
        return sorted(reached if "*" in piece or "?" in piece else filter(self.find, reached))

    def files(
        self, folder: str, pattern: str, suffixes: tuple[str, ...], are_sources: bool = True
    ) -> list[str]:
        paths = [path for path in self.glob(folder, pattern) if path.endswith(suffixes)]
        for path in paths:
            if (found := self.find(path)) and found.kind == "dead link":
                self.pass_over(path, is_source=are_sources)
        return list(filter(self.is_file, paths))

    def _step(self, folder: str, piece: str) -> Iterable[str]:
        if "*" not in piece and "?" not in piece:
            return [joined(folder, piece)]
        if not self.is_folder(folder):
            return ()
        if not piece.strip("*") and len(piece) > 1:
            return self._folders_from(folder)
        shape = re.compile("".join({"*": ".*", "?": "."}.get(each, re.escape(each)) for each in piece))
        names = filter(shape.fullmatch, self.children(folder))
        return [joined(folder, name) for name in names if name[0] != "." or piece[0] == "."]

    def _folders_from(self, start: str) -> Iterator[str]:
        """It and all below, but for links that lead back up."""
        pending: list[tuple[str, tuple[str, ...]]] = [(start, ())]
        for _ in range(_MAX_VISITED):
            if not pending:
                return
            path, above = pending.pop()
            if (found := self.find(path)) and found.kind == "folder" and found.real not in above:
                yield path
                pending += [(each, (*above, found.real)) for each in self._step(path, "*")]
        raise BadInputError(f"a pattern with ** reaches more than {_MAX_VISITED:,} files; make it narrower")


def joined(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))


def folder_of(path: str) -> str:
    return posixpath.dirname(path) or "."


def relative(path: str, folder: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{folder}")


def is_below(path: str, folder: str) -> bool:
    """Or the folder itself."""
    return folder in (".", path) or path.startswith(f"{folder}/")


def children_by_folder(paths: Iterable[str]) -> dict[str, set[str]]:
    children: dict[str, set[str]] = defaultdict(set)
    for path in paths:
        while path:
            path, _, name = path.rpartition("/")
            is_known = (path or ".") in children
            children[path or "."].add(name)
            if is_known:
                break
    return {".": set(), **children}


class SentTree(Tree):
    """The files that came with a config."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files
        self._children = children_by_folder(files)

    def find(self, path: str) -> Found | None:
        if path in self._files:
            return Found("file", path)
        return Found("folder", path) if path in self._children else None

    def children(self, folder: str) -> Iterable[str]:
        return self._children[folder]

    def read(self, paths: Collection[str]) -> dict[str, bytes]:
        return {path: self._files[path] for path in paths}

    def pass_over(self, link: str, *, is_source: bool) -> None:
        """It has no links."""


class ListedTree(SentTree):
    """A folder of which all names are known, and some contents. The others read as empty."""

    def __init__(self, files: Mapping[str, bytes], names: Iterable[str]) -> None:
        super().__init__(dict.fromkeys(names, b"") | dict(files))
        self.asked_for: set[str] = set()

    def read(self, paths: Collection[str]) -> dict[str, bytes]:
        self.asked_for.update(paths)
        return super().read(paths)
