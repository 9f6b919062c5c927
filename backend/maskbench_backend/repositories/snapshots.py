"""A commit as a sweep: its config, with the files that the config names taken from that commit."""

import hashlib
import posixpath
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import tomli_w

from maskbench_backend.repositories.git import Repository
from maskbench_backend.repositories.trees import CommitTree, Source
from maskbench_backend.repositories.workspaces import InCommit, against_checkout
from maskbench_core.errors import BadInputError, MaskbenchError
from maskbench_core.reading import attachments
from maskbench_core.reading.attachments import DEFAULT_CONFIG
from maskbench_core.reading.checkouts import notes_on_missing
from maskbench_core.reading.disk import in_disk_tree
from maskbench_core.reading.limits import MAX_CONFIG_BYTES
from maskbench_core.reading.text import read_file
from maskbench_core.reading.trees import folder_of, is_below, relative
from maskbench_core.reading.wrappers import Overlay, SentWrapper, Wrapper, WrapperOnDisk, digest_of
from maskbench_core.records.specs import RunSpec
from maskbench_core.sweeps.attaching import attach, code_paths
from maskbench_core.sweeps.benches import bench_of
from maskbench_core.sweeps.config import Config, read_config
from maskbench_core.sweeps.expansion import Sweep, expand
from maskbench_core.sweeps.places import OnDisk
from maskbench_core.sweeps.wrapped import Wrapped

_REMEMBERED = 16


@dataclass(frozen=True)
class ConfigPlace:
    #: Inside the repository. Its paths are relative to its folder. A folder stands for its schemes.
    path: str = DEFAULT_CONFIG
    #: A config from outside the repository, which then serves every commit, and the files beside it.
    fixed: bytes | None = None
    label: str = DEFAULT_CONFIG
    wrapper: Wrapper | None = None


def config_place(repository: Repository, typed: Path | None, start: Path) -> ConfigPlace:
    """`typed` is looked for in `start`, then in the working directory, then at the repository's root."""
    name = typed or Path(DEFAULT_CONFIG)
    candidates = [start / name, *([name] if typed else []), repository.root / name]
    found = next((path for path in candidates if path.exists()), candidates[-1])
    found = found / DEFAULT_CONFIG if (found / DEFAULT_CONFIG).is_file() else found
    path = found.resolve() if found.is_dir() else found.parent.resolve() / found.name
    if path.is_relative_to(repository.root):
        inside = path.relative_to(repository.root).as_posix()
        return ConfigPlace(inside, label=inside)
    wrapper = WrapperOnDisk(path.parent, repository.root)
    return ConfigPlace(fixed=read_file(path, MAX_CONFIG_BYTES), label=str(path), wrapper=wrapper)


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
        if tree.is_folder(path := self._place.path):
            return tomli_w.dumps({"bench": [{"scheme_folders": [posixpath.basename(path)]}]}).encode()
        return tree.read([path])[path] if tree.is_file(path) else None

    def _attached(self, text: bytes, tree: CommitTree) -> tuple[Config, list[str]]:
        """With what a reader should know of its files."""
        place, written = self._place, read_config(text, self._place.label)
        if place.wrapper is None:
            return attach(written, InCommit(tree, folder_of(place.path))), tree.notes
        config = attach(written, workspace := Wrapped(Overlay(place.wrapper, tree), tree.checkout))
        if workspace.hides_the_repository:
            raise BadInputError(
                "finds its code beside itself, so no commit could change a number; name the repository's "
                "files in it, and keep it in a folder that has no copy of them",
                source=place.label,
            )
        return config, [*tree.notes, *workspace.notes]

    def wrapper_digest(self, sha: str | None) -> str:
        """Of a config from outside, with its own files as far as that commit shows them. Else empty."""
        wrapper, text = self._place.wrapper, self._place.fixed
        if wrapper is None or text is None:
            return ""
        if isinstance(wrapper, SentWrapper):
            return digest_of(text, wrapper.files)
        tree = CommitTree(self._source, sha)
        overlay, config = Overlay(wrapper, tree), read_config(text, self._place.label)
        if any(bench.code_source.needs_checkout for bench in config.bench):
            return digest_of(text, wrapper.whole.files)
        with suppress(BadInputError):
            attach(config, Wrapped(overlay, tree.checkout))
        return digest_of(text, overlay.own_files)

    def at(self, sha: str | None) -> Snapshot:
        """None is the working tree. Raises BadInputError where the config does not suit the commit."""
        tree = CommitTree(self._source, sha)
        text = self._text(tree)
        if text is None:
            self.borrowers.add(sha)
            text = self._fallback
        config, notes = self._attached(text, tree)
        notes += notes_on_missing(config.checkout)
        identity = (text, tuple(config.files.items()), tuple(config.checkout.items()), tuple(notes))
        if identity not in self._known:
            if len(self._known) >= (1 if config.checkout else _REMEMBERED):
                del self._known[next(iter(self._known))]
            _check_names(config)
            self._known[identity] = Snapshot.of(config.model_copy(update={"tracked": True}), notes)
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
                    root = in_disk_tree(repository.root)
                    names = (relative(path, root) for path in self._on_disk(config) if is_below(path, root))
                    self._ignored[snapshot.digest] = sorted(name for name in names if not tree.find(name))
        return self._ignored[snapshot.digest]

    def _on_disk(self, config: Config) -> Collection[str]:
        """The paths of its code in the checkout."""
        repository = self._source.repository
        if self._place.wrapper is None:
            return code_paths(config, OnDisk(repository.root / folder_of(self._place.path)))
        code_paths(config, workspace := against_checkout(self._place.wrapper, repository))
        return workspace.overlay.upstream_paths


def _check_names(config: Config) -> None:
    try:
        attachments.check_files(config.files)
    except ValueError as error:
        name = (getattr(error, "context", None) or {}).get("key")
        raise BadInputError(f"{name!r} {error}" if name else str(error), source=config.source) from None
