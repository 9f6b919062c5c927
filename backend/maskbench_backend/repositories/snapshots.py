"""A commit as a sweep: its config, with the files that the config names taken from that commit."""

import hashlib
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from maskbench_backend.repositories.git import LINK, Repository
from maskbench_backend.repositories.trees import File, Source, Tree, read_files
from maskbench_core.errors import BadInputError, MaskbenchError, blaming
from maskbench_core.reading import attachments
from maskbench_core.reading.attachments import DEFAULT_CONFIG, normalise, stays_inside
from maskbench_core.reading.limits import MAX_CONFIG_BYTES
from maskbench_core.reading.text import read_file
from maskbench_core.records.specs import RunSpec
from maskbench_core.sweeps.attaching import attach_files
from maskbench_core.sweeps.benches import bench_of
from maskbench_core.sweeps.config import Bench, Config, read_config
from maskbench_core.sweeps.expansion import Sweep, expand

_REMEMBERED = 16
_DEAD_LINK = "a link to outside the repository, or to nothing"


@dataclass(frozen=True)
class ConfigPlace:
    #: Inside the repository. What the config names is relative to its folder.
    path: str = DEFAULT_CONFIG
    #: A config from outside the repository, which then serves every commit.
    fixed: bytes | None = None
    label: str = DEFAULT_CONFIG


def config_place(repository: Repository, typed: Path | None, start: Path) -> ConfigPlace:
    """`typed` is looked for in `start`, then in the working directory, then at the repository's root."""
    name = typed or Path(DEFAULT_CONFIG)
    candidates = [start / name, *([name] if typed else []), repository.root / name]
    found = next((path for path in candidates if path.is_file()), candidates[-1])
    path = found.parent.resolve() / found.name
    if path.is_relative_to(repository.root):
        inside = path.relative_to(repository.root).as_posix()
        return ConfigPlace(inside, label=inside)
    return ConfigPlace(fixed=read_file(path, MAX_CONFIG_BYTES), label=str(path))


@dataclass(frozen=True)
class Snapshot:
    config: Config
    sweep: Sweep
    #: Equal for commits whose runs are the same.
    digest: str
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, config: Config, notes: Sequence[str] = ()) -> "Snapshot":
        sweep = expand(config)
        digest = hashlib.sha256(" ".join(spec.digest() for spec in sweep.runs).encode()).hexdigest()
        return cls(config, sweep, digest, notes)

    def varied(self, specs: Sequence[RunSpec]) -> tuple["Snapshot", list[int]]:
        """Other runs of the same files, and the place of each among them: two specs may mean one run."""
        benches = [bench_of(spec) for spec in specs]
        snapshot = Snapshot.of(self.config.model_copy(update={"bench": benches}))
        distinct = list(dict.fromkeys(bench.model_dump_json() for bench in benches))
        assert len(distinct) == len(snapshot.sweep.runs)
        return snapshot, [distinct.index(bench.model_dump_json()) for bench in benches]


class Snapshots:
    """Commits that change none of the named files share one snapshot."""

    def __init__(self, source: Source, place: ConfigPlace, newest: str | None) -> None:
        """A commit without a config gets that of `newest`, or else the working tree's."""
        self._source = source
        self._place = place
        self._known: dict[object, Snapshot] = {}
        self._ignored: dict[str, list[str]] = {}
        self._texts: dict[File, bytes] = {}
        #: The commits that had no config of their own.
        self.borrowers: set[str | None] = set()
        self._fallback = self._text(Tree(source, newest))
        if self._fallback is None and newest and source.repository.has_work_tree:
            self._fallback = self._text(Tree(source, None))
        if self._fallback is None:
            where = f"commit {newest[:10]}" if newest else "the working tree"
            raise BadInputError(
                f"{where} has no {place.path}; write one (`maskbench new` does), or name another config"
            )

    def _text(self, tree: Tree) -> bytes | None:
        """Of the config for that tree."""
        if self._place.fixed is not None:
            return self._place.fixed
        path = self._place.path
        file = tree.files(lambda folder: _reaches(path, folder)).get(path)
        if file is None or file.entry.mode == LINK:
            return None
        if file not in self._texts:
            self._texts[file] = read_files({path: file})[path]
        return self._texts[file]

    def at(self, sha: str | None) -> Snapshot:
        """None is the working tree. Raises BadInputError where the config does not suit the commit."""
        tree = Tree(self._source, sha)
        text = self._text(tree)
        if text is None:
            self.borrowers.add(sha)
            text = self._fallback or b""
        config = read_config(text, self._place.label)
        benches, wanted, left_out = self._named(config, tree)
        identity = (text, tuple((name, file.entry) for name, file in wanted.items()), tuple(left_out))
        if identity not in self._known:
            if len(self._known) >= _REMEMBERED:
                del self._known[next(iter(self._known))]
            notes = [f"{name} was left out, since it is {_DEAD_LINK}" for name in left_out]
            self._known[identity] = _snapshot(config, benches, read_files(wanted), notes)
        return self._known[identity]

    def _named(self, config: Config, tree: Tree) -> tuple[list[Bench], dict[str, File], list[str]]:
        """The benches with their files' names, those files, and the links among them that lead nowhere."""
        folder = posixpath.dirname(self._place.path)
        benches = []
        wanted: dict[str, File] = {}
        for number, bench in enumerate(config.bench, 1):
            with blaming(f"bench[{number}]", config.source):
                renamed, files = _named_files(bench, tree, folder)
            benches.append(renamed)
            wanted |= files
        links = [name for name, file in wanted.items() if file.entry.mode == LINK]
        return benches, {name: file for name, file in wanted.items() if name not in links}, links

    def ignored(self, snapshot: Snapshot) -> list[str]:
        """The code that `maskbench run` would read in the checkout, and that git ignores."""
        if snapshot.digest not in self._ignored:
            self._ignored[snapshot.digest] = []
            repository = self._source.repository
            if repository.has_work_tree:
                # The checkout need not suit the commit's config.
                with suppress(MaskbenchError):
                    folder = repository.root / posixpath.dirname(self._place.path)
                    code = [
                        bench.model_copy(update={"elf": None, "vectors": None, "profile": []})
                        for bench in snapshot.config.bench
                    ]
                    config = snapshot.config.model_copy(update={"bench": code, "files": {}})
                    on_disk = attach_files(config, folder).files.keys()
                    _, files, dead_links = self._named(config, Tree(self._source, None))
                    in_git = {*files, *dead_links}
                    self._ignored[snapshot.digest] = sorted(on_disk - in_git - snapshot.config.files.keys())
        return self._ignored[snapshot.digest]


def _snapshot(written: Config, benches: list[Bench], files: dict[str, bytes], notes: list[str]) -> Snapshot:
    try:
        attached = attachments.check_files(written.files | files)
    except ValueError as error:
        name = (getattr(error, "context", None) or {}).get("key")
        raise BadInputError(f"{name!r} {error}" if name else str(error), source=written.source) from None
    return Snapshot.of(
        written.model_copy(update={"bench": benches, "files": attached, "tracked": True}), notes
    )


def _reaches(pattern: str, folder: str) -> bool:
    """Whether the pattern could match `folder` or anything below it."""
    wanted, parts = pattern.replace("[", "[[]").split("/"), folder.split("/")
    for piece, part in zip(wanted, parts, strict=False):
        if "**" in piece:
            return True
        if not fnmatchcase(part, piece):
            return False
    return len(parts) <= len(wanted)


def _named_files(bench: Bench, tree: Tree, folder: str) -> tuple[Bench, dict[str, File]]:
    """What `attach_files` reads from a disk, by name relative to the config."""

    def in_repository(typed: str, key: str, bounds: str = "the folder of the config") -> str:
        path = normalise(posixpath.join(folder, normalise(typed)))
        if not stays_inside(path if bounds == "the repository" else normalise(typed)):
            raise BadInputError(f"{typed!r} is outside {bounds}", key=key)
        return path

    singles = [("elf", bench.elf), ("vectors", bench.vectors)]
    singles += [("profile", each) for each in bench.profile if attachments.is_path(each)]
    paths = {typed: in_repository(typed, key, "the repository") for key, typed in singles if typed}
    folders = [("includes", each) for each in bench.includes]
    folders += [("variant_folders", each) for each in bench.variant_folders]
    folders += [("firmware", bench.firmware)] if bench.firmware else []
    patterns = [in_repository(each, "sources") for each in bench.sources]
    patterns += [posixpath.join(posixpath.dirname(pattern), "*.h") for pattern in patterns]
    patterns += [*paths.values(), *(normalise(f"{in_repository(each, key)}/**") for key, each in folders)]
    files = tree.files(lambda below: any(_reaches(pattern, below) for pattern in patterns))

    prefix = f"{folder}/" if folder else ""
    below = {name.removeprefix(prefix): file for name, file in files.items() if name.startswith(prefix)}
    wanted = {name: below[name] for name in _code_names(bench, below)}
    names = {
        typed: normalise(typed) if stays_inside(normalise(typed)) else _name_from_above(path, folder, tree)
        for typed, path in paths.items()
    }
    for key, typed in singles:
        if typed and paths[typed] not in files:
            raise BadInputError(f"there is no file {paths[typed]!r}; is it committed?", key=key)
    wanted |= {names[typed]: files[path] for typed, path in paths.items()}
    for name, file in wanted.items():
        # As in `run`, code behind a broken link is passed over. The compiler says if a header was needed.
        if file.entry.mode == LINK and (
            name in names.values()
            or (not name.endswith(attachments.HEADER_SUFFIXES) and tree.has_target(prefix + name, file))
        ):
            raise BadInputError(f"{name!r} is {_DEAD_LINK}")
    renamed = {key: names[typed] for key, typed in singles[:2] if typed}
    profiles = {"profile": [names.get(each, each) for each in bench.profile]}
    return bench.model_copy(update=renamed | profiles), wanted


def _name_from_above(path: str, folder: str, tree: Tree) -> str:
    """Its path in the repository, unless the config's folder has another file of that name."""
    namesake = posixpath.join(folder, path)
    is_taken = namesake in tree.files(lambda below: _reaches(namesake, below))
    return _name_from_above(f"repository/{path}", folder, tree) if is_taken else path


def _code_names(bench: Bench, names: Mapping[str, File]) -> Iterator[str]:
    sources = [
        name
        for pattern in bench.sources
        for name in attachments.matching(pattern, names)
        if name.endswith(attachments.SOURCE_SUFFIXES)
        and ("/." not in f"/{name}" or "/." in f"/{normalise(pattern)}")
    ]
    yield from sources
    beside = {posixpath.dirname(name) for name in sources}
    headers = [name for name in names if name.endswith(attachments.HEADER_SUFFIXES)]
    yield from (name for name in headers if posixpath.dirname(name) in beside)
    for include in bench.includes:
        yield from attachments.code_below(normalise(include), headers)
    for each in filter(None, (*bench.variant_folders, bench.firmware)):
        yield from attachments.code_below(normalise(each), names)
