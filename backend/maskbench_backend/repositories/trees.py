"""The files of a commit or of the working tree, with links and submodules followed inside it only."""

import os
import posixpath
import re
import stat
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from maskbench_backend.repositories.clones import Owner
from maskbench_backend.repositories.git import LINK, SUBMODULE, Entry, Repository
from maskbench_backend.repositories.remotes import Location, open_location, submodule_location
from maskbench_core.errors import BadInputError, CannotRunError
from maskbench_core.reading.attachments import stays_inside
from maskbench_core.reading.limits import MAX_FILE_BYTES, MAX_FILES, MAX_TOTAL_FILE_BYTES
from maskbench_core.reading.text import read_file

_MAX_LINK_HOPS = 8
_MAX_SUBMODULE_DEPTH = 8
_MAX_LINKED_FILES = 100_000

#: Whether anything below this folder could be needed.
Reaches = Callable[[str], bool]


class File(NamedTuple):
    entry: Entry
    #: None for the working tree, where the entry's key is the path.
    repository: Repository | None


@dataclass
class Source:
    """A repository, and how to reach its submodules."""

    repository: Repository
    location: Location
    submodule_sources: Sequence[str] = ()
    owner: Owner | None = None
    _submodules: dict[tuple[str, str], "Source"] = field(default_factory=dict)

    def submodule(self, path: str, sha: str, declared: Mapping[str, tuple[str, str]]) -> "Source":
        """The checkout's own copy if that has the commit, or else the one that .gitmodules names."""
        if (path, sha) not in self._submodules:
            self._submodules[path, sha] = self._open_submodule(path, sha, declared)
        return self._submodules[path, sha]

    def _open_submodule(self, path: str, sha: str, declared: Mapping[str, tuple[str, str]]) -> "Source":
        if path not in declared:
            raise BadInputError(f"the submodule {path!r} is not in .gitmodules")
        name, url = declared[path]
        if not self.location.origin:
            for base, below in ((self.repository.git_dir, f"modules/{name}"), (self.repository.root, path)):
                with suppress(BadInputError):
                    is_inside = (base / below).resolve().is_relative_to(base.resolve())
                    if is_inside and (copy := Repository(base / below)).find(sha):
                        return Source(copy, Location("", str(copy.root)), self.submodule_sources, self.owner)
        location = submodule_location(self.location, url, self.submodule_sources)
        for fetch in (False, True):
            if (copy := open_location(location, self.owner, fetch=fetch)).find(sha):
                return Source(copy, location, self.submodule_sources, self.owner)
        raise BadInputError(f"no branch or tag of {location.url} has {sha[:10]}, the commit of {path!r}")

    def declared_submodules(self, gitmodules: Entry | None) -> dict[str, tuple[str, str]]:
        """Name and URL, by path."""
        keys: dict[str, dict[str, str]] = defaultdict(dict)
        listed = os.fsdecode(self.repository.settings_in(gitmodules)) if gitmodules else ""
        for name, key, value in re.findall(r"submodule\.([^\n\0]+)\.(path|url)\n([^\0]*)", listed):
            keys[name][key] = value
        return {each["path"]: (name, each.get("url", "")) for name, each in keys.items() if "path" in each}


class Tree:
    """`sha` None is the working tree: what `git add -A` would commit."""

    def __init__(self, source: Source, sha: str | None, depth: int = 0) -> None:
        self._source = source
        self._sha = sha
        self._depth = depth
        repository = source.repository
        self._entries = repository.entries(sha) if sha else _working_entries(repository)
        self._mounted: dict[str, Tree] = {}

    def files(self, reaches: Reaches) -> dict[str, File]:
        """Only submodules that are reached are opened. A link that is left leads outside, or nowhere."""
        owner = self._source.repository if self._sha else None
        files = {name: File(entry, owner) for name, entry in self._entries.items()}
        links = {name: file for name, file in files.items() if file.entry.mode == LINK}
        targets = {name: _target(name, os.fsdecode(data)) for name, data in read_files(links).items()}
        linked = [target for name, target in targets.items() if reaches(name)]
        for path in [name for name, entry in self._entries.items() if entry.mode == SUBMODULE]:
            del files[path]
            if reaches(path) or any(f"{target}/".startswith(f"{path}/") for target in linked):
                inner = self._submodule(path).files(lambda below, path=path: reaches(f"{path}/{below}"))  # type: ignore[misc]
                files |= {f"{path}/{name}": file for name, file in inner.items()}
        for _ in range(_MAX_LINK_HOPS):
            if not _follow_links(files, targets, reaches):
                break
        return files

    def has_target(self, name: str, link: File) -> bool:
        """Whether the checkout has anything where a link that `files` left leads. Nothing is read there."""
        repository, text = self._source.repository, os.fsdecode(read_files({name: link})[name])
        return repository.has_work_tree and os.path.lexists((repository.root / name).parent / text)

    def _submodule(self, path: str) -> "Tree":
        if self._depth >= _MAX_SUBMODULE_DEPTH:
            raise BadInputError(f"submodules are nested more than {_MAX_SUBMODULE_DEPTH} deep")
        if path not in self._mounted:
            if self._sha:
                declared = self._source.declared_submodules(self._entries.get(".gitmodules"))
                sha: str | None = self._entries[path].key
                source = self._source.submodule(path, str(sha), declared)
            elif (folder := self._source.repository.root / path).joinpath(".git").exists():
                location = Location("", str(folder))
                source, sha = Source(open_location(location), location), None
            else:
                raise CannotRunError(f"the submodule {path!r} is empty; run `git submodule update --init`")
            self._mounted[path] = Tree(source, sha, self._depth + 1)
        return self._mounted[path]


def _target(link: str, text: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(link), text))


def _follow_links(files: dict[str, File], targets: dict[str, str], reaches: Reaches) -> bool:
    """One hop of each link. Says whether any led somewhere."""
    before = len(targets)
    for name, target in list(targets.items()):
        if not reaches(name) or not stays_inside(target) or target in targets:
            continue
        found = {name: files[target]} if target in files else {}
        found |= {name + each[len(target) :]: files[each] for each in files if each.startswith(f"{target}/")}
        if found:
            del files[name], targets[name]
            files |= found
        if len(files) > _MAX_LINKED_FILES and len(found) > 1:
            raise BadInputError(f"the links lead to more than {_MAX_LINKED_FILES:,} files")
    return len(targets) < before


def _working_entries(repository: Repository) -> dict[str, Entry]:
    if not repository.has_work_tree:
        raise BadInputError("a bare repository has no working tree; name HEAD", source=str(repository.root))
    entries = {}
    is_real_folder: dict[Path, bool] = {}
    for listed in repository.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split(b"\0")[
        :-1
    ]:
        name = os.fsdecode(listed).rstrip("/")
        path = repository.root / name
        if path.parent not in is_real_folder:
            is_real_folder[path.parent] = path.parent.resolve() == path.parent
        with suppress(FileNotFoundError, NotADirectoryError):
            status = path.lstat()
            kind = {stat.S_IFLNK: LINK, stat.S_IFREG: "100644", stat.S_IFDIR: SUBMODULE}.get(
                stat.S_IFMT(status.st_mode)
            )
            is_plain_folder = kind == SUBMODULE and any(path.iterdir()) and not (path / ".git").exists()
            if kind and is_real_folder[path.parent] and not is_plain_folder:
                entries[name] = Entry(kind, str(path), status.st_size)
    return entries


def read_files(files: Mapping[str, File]) -> dict[str, bytes]:
    """Refused by their sizes, before any is read. A link gives its text."""
    for name, file in files.items():
        if file.entry.size > MAX_FILE_BYTES:
            raise BadInputError(f"is larger than the limit of {MAX_FILE_BYTES:,} bytes", source=name)
    plain = sum(file.entry.mode != LINK for file in files.values())
    if plain > MAX_FILES or sum(file.entry.size for file in files.values()) > MAX_TOTAL_FILE_BYTES:
        raise BadInputError(
            f"names more than the limit of {MAX_FILES} files or {MAX_TOTAL_FILE_BYTES:,} bytes"
        )
    by_repository: dict[Repository | None, dict[str, Entry]] = defaultdict(dict)
    for name, file in files.items():
        by_repository[file.repository][name] = file.entry
    contents: dict[str, bytes] = {}
    for repository, entries in by_repository.items():
        keys = [entry.key for entry in entries.values()]
        read = repository.blobs(keys) if repository else map(_from_disk, entries.values())
        contents |= zip(entries, read, strict=True)
    return contents


def _from_disk(entry: Entry) -> bytes:
    path = Path(entry.key)
    return os.fsencode(path.readlink()) if entry.mode == LINK else read_file(path, MAX_FILE_BYTES)
