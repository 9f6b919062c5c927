"""The repository and the commits that a command line names."""

from dataclasses import dataclass
from pathlib import Path

from maskbench_backend.repositories.git import Repository
from maskbench_backend.repositories.remotes import Location
from maskbench_backend.repositories.snapshots import ConfigPlace, config_place
from maskbench_backend.repositories.trees import Source
from maskbench_core.errors import BadInputError
from maskbench_core.verdicts.commits import Commit
from maskbench_core.verdicts.comparison import WORKING_TREE

_WORKING_TREE = (".", "worktree")


@dataclass(frozen=True)
class CommitRange:
    branch: str
    #: The branch's first parents, oldest first, and the part of them that was asked for.
    history: list[str]
    span: range


def open_repository(folder: Path, config: Path | None) -> tuple[Source, ConfigPlace]:
    folder = folder.expanduser().absolute()
    repository = Repository.around(folder)
    return Source(repository, Location("", str(repository.root))), config_place(repository, config, folder)


def read_ends(repository: Repository, base: str | None, head: str | None) -> tuple[Commit, Commit]:
    wants_merge_base = base is None
    if base and head is None and ".." in base:
        wants_merge_base = "..." in base
        base, _, head = base.partition("..." if wants_merge_base else "..")
    newer = (
        WORKING_TREE
        if (head or ".").strip().lower() in _WORKING_TREE
        else repository.commit(str(head), "HEAD")
    )
    older = repository.commit(repository.default_branch() if base is None else base, "BASE")
    if wants_merge_base:
        older = repository.commit(repository.merge_base(older.sha, newer.sha or repository.resolve("HEAD")))
    return older, newer


def read_range(repository: Repository, typed: str) -> CommitRange:
    start, dots, end = typed.strip().replace("...", "..").rpartition("..")
    tip = repository.resolve(end := end or "HEAD", "RANGE")
    chosen = repository.first_parents(tip, repository.resolve(start or "HEAD", "RANGE") if dots else None)
    if not chosen:
        raise BadInputError(f"{typed!r} holds no commit; write it as OLD..NEW", key="RANGE")
    # An older stretch of a branch belongs to that branch's history, and must not pass for a rewrite of it.
    branch = repository.branch_of(end) or repository.branch_of("HEAD") or "HEAD"
    history = repository.first_parents(tip if repository.branch_of(end) else repository.resolve("HEAD"))
    if tip not in history:
        branch, history = end, repository.first_parents(tip)
    stop = history.index(tip) + 1
    return CommitRange(branch, history, range(stop - len(chosen), stop))
