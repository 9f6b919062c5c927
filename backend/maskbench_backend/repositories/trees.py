"""The files of a commit or of the working tree, with links and submodules followed inside it only."""

import os
import posixpath
import re
import stat
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from maskbench_backend.repositories.clones import Owner
from maskbench_backend.repositories.git import LINK, PROGRAM, SUBMODULE, Entry, Repository
from maskbench_backend.repositories.git_process import GitError
from maskbench_backend.repositories.remotes import Location, open_location, submodule_location
from maskbench_core.errors import BadInputError, CannotRunError
from maskbench_core.reading.attachments import check_total, stays_inside
from maskbench_core.reading.checkouts import (
    OF_TRACKED_FILES,
    Checkout,
    Member,
    check_checkout_size,
    read_member,
)
from maskbench_core.reading.limits import MAX_FILE_BYTES, MAX_TOTAL_FILE_BYTES
from maskbench_core.reading.text import read_file
from maskbench_core.reading.trees import Found, Tree, children_by_folder, folder_of, joined

_MAX_LINK_HOPS = 40
_MAX_SUBMODULE_DEPTH = 8
_MAX_REMEMBERED_BYTES = 4 * MAX_TOTAL_FILE_BYTES
_DEAD_LINK = "a link to outside the repository, or to nothing"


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
    #: By the id of their object, since most commits change few of them.
    _contents: dict[str, bytes] = field(default_factory=dict)

    def read(self, files: Mapping[str, File], *, is_limited: bool = True) -> dict[str, bytes]:
        if is_limited:
            _check_sizes(files)
        if sum(map(len, self._contents.values())) > _MAX_REMEMBERED_BYTES:
            self._contents.clear()
        known = {
            name: self._contents[key]
            for name, file in files.items()
            if (key := file.entry.key) in self._contents
        }
        new = read_files({name: file for name, file in files.items() if name not in known})
        self._contents |= {
            files[name].entry.key: data for name, data in new.items() if files[name].repository
        }
        return known | new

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


class CommitTree(Tree):
    """`sha` None is the working tree: what `git add -A` would commit. A submodule is opened when entered."""

    def __init__(self, source: Source, sha: str | None) -> None:
        self._source = source
        self._files: dict[str, File] = {}
        self._children: dict[str, set[str]] = {}
        #: Those not entered yet, each with what holds it, its path there and its depth.
        self._submodules: dict[str, tuple[Source, str, int]] = {}
        self._found: dict[str, Found | None] = {".": Found("folder", ".")}
        self._is_committed = sha is not None
        self._passed_over: set[str] = set()
        #: Of the working tree, by the folder that each is at.
        self._checkouts: dict[str, Repository] = {}
        self._mount(".", source, sha, 0)

    @property
    def notes(self) -> list[str]:
        return [f"{path} was left out, since it is {_DEAD_LINK}" for path in sorted(self._passed_over)]

    def _mount(self, folder: str, source: Source, sha: str | None, depth: int) -> None:
        entries = source.repository.entries(sha) if sha else _working_entries(source.repository)
        prefix, owner = "" if folder == "." else f"{folder}/", source.repository if sha else None
        self._checkouts |= {} if sha else {prefix: source.repository}
        self._files |= {prefix + name: File(entry, owner) for name, entry in entries.items()}
        self._children |= {joined(folder, each): names for each, names in children_by_folder(entries).items()}
        self._submodules |= {
            prefix + name: (source, name, depth + 1)
            for name, entry in entries.items()
            if entry.mode == SUBMODULE
        }

    def _enter(self, folder: str) -> None:
        if folder not in self._submodules:
            return
        parent, path, depth = self._submodules[folder]
        if depth > _MAX_SUBMODULE_DEPTH:
            raise BadInputError(f"submodules are nested more than {_MAX_SUBMODULE_DEPTH} deep")
        if self._is_committed:
            listed = self._files.get(f"{folder.removesuffix(path)}.gitmodules")
            sha = self._files[folder].entry.key
            self._mount(
                folder,
                parent.submodule(path, sha, parent.declared_submodules(listed and listed.entry)),
                sha,
                depth,
            )
        elif (checkout := parent.repository.root / path).joinpath(".git").exists():
            location = Location("", str(checkout))
            self._mount(folder, Source(open_location(location), location), None, depth)
        else:
            raise CannotRunError(
                f"the submodule {folder!r} is empty; run `git submodule update --init --recursive`"
            )
        del self._submodules[folder]

    def find(self, path: str, hops: int = 0) -> Found | None:
        if path not in self._found:
            self._found[path] = self._look_up(path, hops) if stays_inside(path) else None
        return self._found[path]

    def _look_up(self, path: str, hops: int) -> Found | None:
        if (parent := self.find(folder_of(path), hops)) is None or parent.kind != "folder":
            return None
        self._enter(parent.real)
        real = joined(parent.real, posixpath.basename(path))
        if real in self._children or real in self._submodules:
            return Found("folder", real)
        if real not in self._files or self._files[real].entry.mode != LINK:
            return Found("file", real) if real in self._files else None
        target = (
            self.find(joined(parent.real, self._link_text(real)), hops + 1) if hops < _MAX_LINK_HOPS else None
        )
        return target if target and target.kind != "dead link" else Found("dead link", real)

    def _link_text(self, link: str) -> str:
        return os.fsdecode(self._source.read({link: self._files[link]})[link])

    def _real(self, path: str) -> str:
        found = self.find(path)
        assert found
        return found.real

    def children(self, folder: str) -> Iterable[str]:
        self._enter(real := self._real(folder))
        return self._children[real]

    def read(self, paths: Collection[str]) -> dict[str, bytes]:
        return self._source.read({path: self._files[self._real(path)] for path in paths})

    def pass_over(self, link: str, *, is_source: bool) -> None:
        """As in `run`, code behind a broken link is left out. The compiler says if a header was needed."""
        repository, real = self._source.repository, self._real(link)
        target = (repository.root / real).parent / self._link_text(real)
        if is_source and repository.has_work_tree and os.path.lexists(target):
            raise BadInputError(f"{link!r} is {_DEAD_LINK}")
        self._passed_over.add(link)

    def checkout(self) -> Checkout:
        """All of it. A build may not need every submodule, so one that cannot be had is only named."""
        missing: dict[str, str] = {}
        while folder := next((each for each in self._submodules if each not in missing), None):
            try:
                self._enter(folder)
            except GitError:
                raise
            except (BadInputError, CannotRunError) as error:
                missing[folder] = str(error)
        files = {path: file for path, file in self._files.items() if file.entry.mode != SUBMODULE}
        check_checkout_size(len(files), sum(file.entry.size for file in files.values()))
        members = self._committed(files) if self._is_committed else self._on_disk(files)
        return Checkout(members, missing, ignores_files=True)

    def _committed(self, files: Mapping[str, File]) -> dict[str, Member]:
        contents = self._source.read(files, is_limited=False)
        kinds: dict[str, Literal["link", "program"]] = {LINK: "link", PROGRAM: "program"}
        return {
            path: Member(kinds.get(file.entry.mode, "file"), contents[path]) for path, file in files.items()
        }

    def _on_disk(self, files: Mapping[str, File]) -> dict[str, Member]:
        tracked = {
            prefix + os.fsdecode(name)
            for prefix, repository in self._checkouts.items()
            for name in repository.git("ls-files", "-z").split(b"\0")
        }
        members = {}
        for name, file in files.items():
            with suppress(FileNotFoundError):
                member = read_member(path := Path(file.entry.key), path.lstat())
                members[name] = member._replace(time=OF_TRACKED_FILES) if name in tracked else member
        return members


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


def _check_sizes(files: Mapping[str, File]) -> None:
    for name, file in files.items():
        if file.entry.size > MAX_FILE_BYTES:
            raise BadInputError(f"is larger than the limit of {MAX_FILE_BYTES:,} bytes", source=name)
    check_total(len(files), sum(file.entry.size for file in files.values()))


def read_files(files: Mapping[str, File]) -> dict[str, bytes]:
    """A link gives its text."""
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
