"""A commit as a sweep: its config, with the files that the config names taken from that commit."""

import hashlib
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from maskbench_backend.repositories.git import Repository
from maskbench_backend.repositories.trees import CommitTree, Source
from maskbench_core.errors import BadInputError, MaskbenchError
from maskbench_core.reading import attachments
from maskbench_core.reading.attachments import DEFAULT_CONFIG
from maskbench_core.reading.limits import MAX_CONFIG_BYTES
from maskbench_core.reading.text import read_file
from maskbench_core.reading.trees import folder_of
from maskbench_core.records.specs import RunSpec
from maskbench_core.sweeps.attaching import attach, code_paths
from maskbench_core.sweeps.benches import bench_of
from maskbench_core.sweeps.config import Config, read_config
from maskbench_core.sweeps.expansion import Sweep, expand
from maskbench_core.sweeps.places import Enclosed, OnDisk

_REMEMBERED = 16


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


class _InCommit(Enclosed):
    whole, if_missing = "the repository", "; is it committed?"


class Snapshots:
    """Commits that change none of the named files share one snapshot."""

    def __init__(self, source: Source, place: ConfigPlace, newest: str | None) -> None:
        """A commit without a config gets that of `newest`, or else the working tree's."""
        self._source = source
        self._place = place
        self._known: dict[object, Snapshot] = {}
        self._ignored: dict[str, list[str]] = {}
        #: The commits that had no config of their own.
        self.borrowers: set[str | None] = set()
        fallback = self._text(CommitTree(source, newest))
        if fallback is None and newest and source.repository.has_work_tree:
            fallback = self._text(CommitTree(source, None))
        if fallback is None:
            where = f"commit {newest[:10]}" if newest else "the working tree"
            raise BadInputError(
                f"{where} has no {place.path}; write one (`maskbench new` does), or name another config"
            )
        self._fallback = fallback

    def _text(self, tree: CommitTree) -> bytes | None:
        """Of the config for that tree."""
        if self._place.fixed is not None:
            return self._place.fixed
        path = self._place.path
        return tree.read([path])[path] if tree.is_file(path) else None

    def _attached(self, text: bytes, tree: CommitTree) -> Config:
        return attach(read_config(text, self._place.label), _InCommit(tree, folder_of(self._place.path)))

    def at(self, sha: str | None) -> Snapshot:
        """None is the working tree. Raises BadInputError where the config does not suit the commit."""
        tree = CommitTree(self._source, sha)
        text = self._text(tree)
        if text is None:
            self.borrowers.add(sha)
            text = self._fallback
        config = self._attached(text, tree)
        identity = (text, tuple(config.files.items()), tuple(tree.notes))
        if identity not in self._known:
            if len(self._known) >= _REMEMBERED:
                del self._known[next(iter(self._known))]
            _check_names(config)
            self._known[identity] = Snapshot.of(config.model_copy(update={"tracked": True}), tree.notes)
        return self._known[identity]

    def ignored(self, snapshot: Snapshot) -> list[str]:
        """The code that `maskbench run` would read in the checkout, and that git ignores."""
        if snapshot.digest not in self._ignored:
            self._ignored[snapshot.digest] = []
            repository = self._source.repository
            if repository.has_work_tree:
                # The checkout need not suit the commit's config.
                with suppress(MaskbenchError):
                    tree = CommitTree(self._source, None)
                    config = read_config(self._text(tree) or self._fallback)
                    on_disk = code_paths(config, OnDisk(repository.root / folder_of(self._place.path)))
                    names = (posixpath.relpath(f"/{path}", repository.root.resolve()) for path in on_disk)
                    self._ignored[snapshot.digest] = sorted(name for name in names if not tree.find(name))
        return self._ignored[snapshot.digest]


def _check_names(config: Config) -> None:
    try:
        attachments.check_files(config.files)
    except ValueError as error:
        name = (getattr(error, "context", None) or {}).get("key")
        raise BadInputError(f"{name!r} {error}" if name else str(error), source=config.source) from None
