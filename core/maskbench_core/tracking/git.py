"""Reads a repository with git's plumbing. It checks nothing out, writes nothing and runs no hook."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from maskbench_core.errors import BadInputError, CannotRunError
from maskbench_core.text import printable

LINK, SUBMODULE = "120000", "160000"
_SECONDS = 600
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
#: Set while a hook runs, where they would make git read that repository and not the named one.
_LOCATING = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|NAMESPACE|TRACE.*)")
_DEEPEN = (
    "fetch its history with `git fetch --unshallow` (GitHub Actions: fetch-depth: 0; GitLab: GIT_DEPTH: 0)"
)
_LAST_SECOND = 253402214400


class GitError(CannotRunError):
    """git failed, and this is what it said."""


@dataclass(frozen=True)
class Commit:
    sha: str
    parents: tuple[str, ...] = ()
    subject: str = ""
    author: str = ""
    #: Seconds since 1970.
    committed_at: int = 0


class Entry(NamedTuple):
    mode: str
    #: The object's id.
    key: str
    size: int


def run_git(
    folder: Path,
    *arguments: str,
    given: bytes = b"",
    settings: Mapping[str, str] | None = None,
    protocols: str = "none",
) -> bytes:
    """`settings` travel in the environment, where other users cannot read them."""
    if (program := shutil.which("git")) is None:
        raise CannotRunError("git is not on PATH; install it")
    environment = {name: value for name, value in os.environ.items() if not _LOCATING.fullmatch(name)}
    environment |= {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
    environment |= {"GIT_ALLOW_PROTOCOL": protocols, "GIT_NO_REPLACE_OBJECTS": "1", "GIT_ASKPASS": ""}
    count = int(environment.get("GIT_CONFIG_COUNT") or 0)
    for key, value in {**_SETTINGS, **(settings or {})}.items():
        environment |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
        count += 1
    try:
        finished = subprocess.run(
            [program, "-C", str(folder), *arguments],
            input=given,
            env=environment | {"GIT_CONFIG_COUNT": str(count)},
            capture_output=True,
            timeout=_SECONDS,
            # Without a terminal, ssh fails where it would ask.
            start_new_session=True,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"git {arguments[0]} took more than {_SECONDS} s") from None
    if finished.returncode:
        said = " ".join(finished.stderr.decode(errors="replace").split())
        raise GitError(printable(said.removeprefix("fatal: "))[:600] or f"git {arguments[0]} failed")
    return finished.stdout


def check_ref(ref: str, key: str | None = None) -> str:
    ref = ref.strip()
    if not ref or ref.startswith(("-", "^")) or not ref.isprintable() or len(ref) > 1000:
        raise BadInputError(f"{ref[:80]!r} is not the name of a branch, tag or commit", key=key)
    return ref


class Repository:
    def __init__(self, folder: Path) -> None:
        try:
            if not str(folder).isprintable() or not folder.is_dir():
                raise GitError("there is no such folder")
            described = run_git(folder, "rev-parse", "--is-inside-work-tree", "--absolute-git-dir")
        except (GitError, OSError) as error:
            reason = "" if "not a git repository" in str(error) else f" ({error})"
            message = f"is not a git repository{reason}; name one, or start one there with `git init`"
            raise BadInputError(message, source=str(folder)) from None
        inside, _, git_dir = os.fsdecode(described).removesuffix("\n").partition("\n")
        self.git_dir = self.root = Path(git_dir)
        self.has_work_tree = inside == "true"
        if self.has_work_tree:
            self.root = Path(os.fsdecode(run_git(folder, "rev-parse", "--show-toplevel")).removesuffix("\n"))

    def git(self, *arguments: str, given: bytes = b"") -> bytes:
        return run_git(self.root, *arguments, given=given)

    def _words(self, *arguments: str) -> list[str]:
        """Empty where git has no answer."""
        try:
            return self.git(*arguments).decode(errors="replace").split()
        except GitError:
            return []

    @property
    def is_shallow(self) -> bool:
        return self._words("rev-parse", "--is-shallow-repository") == ["true"]

    def find(self, ref: str) -> str | None:
        found = self._words("rev-parse", "--verify", "-q", "--end-of-options", f"{check_ref(ref)}^{{commit}}")
        return found[0] if len(found) == 1 else None

    def resolve(self, ref: str, key: str | None = None) -> str:
        if sha := self.find(check_ref(ref, key)):
            return sha
        if self.find(f"origin/{ref.strip()}"):
            remedy = f"did you mean 'origin/{ref.strip()}'?"
        elif self.is_shallow:
            raise CannotRunError(f"{ref!r} is not in this shallow clone; {_DEEPEN}")
        elif not self._words("rev-list", "-1", "--all"):
            remedy = "the repository has no commit yet, so make one"
        else:
            remedy = "check the spelling with `git branch -a` and `git tag`, or `git fetch` it"
        raise BadInputError(f"unknown ref {ref[:80]!r}; {remedy}", key=key)

    def branch_of(self, ref: str) -> str | None:
        """The branch that `ref` names, such as `main` for HEAD."""
        found = self._words("rev-parse", "-q", "--verify", "--symbolic-full-name", "--end-of-options", ref)
        branch = re.fullmatch(r"refs/(?:heads|remotes)/(.+)", found[0]) if found else None
        return branch[1] if branch else None

    def merge_base(self, first: str, second: str) -> str:
        if found := self._words("merge-base", "--end-of-options", first, second):
            return found[0]
        if self.is_shallow:
            raise CannotRunError(f"this shallow clone lacks the merge base; {_DEEPEN}")
        raise BadInputError(f"{first[:10]} and {second[:10]} have no common ancestor; name BASE yourself")

    def default_branch(self) -> str:
        """What a pull request would be merged into."""
        targets = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
        named = [f"origin/{os.environ[name]}" for name in targets if os.environ.get(name)]
        for ref in named or ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk"):
            if self.find(ref):
                return ref
        if self.is_shallow:
            raise CannotRunError(f"this shallow clone lacks the branch to compare with; {_DEEPEN}")
        self.resolve("HEAD")
        raise BadInputError(f"found no branch {named[0] if named else 'main or master'}; name BASE yourself")

    def first_parents(self, head: str, excluding: str | None = None) -> list[str]:
        """Oldest first."""
        ends = [head, *([f"^{excluding}"] if excluding else [])]
        return self.git("rev-list", "--first-parent", "--reverse", *ends, "--").decode().split()

    def commits(self, shas: Sequence[str]) -> list[Commit]:
        if not shas:
            return []
        shape = "--format=%x00%H%x00%P%x00%ct%x00%an%x00%s%x00"
        listed = self.git(
            *("rev-list", "--no-walk=unsorted", "--encoding=UTF-8", shape, "--stdin"),
            given="".join(f"{sha}\n" for sha in shas).encode(),
        )
        fields = listed.decode(errors="replace").split("\0")[1:]
        return [
            Commit(
                sha, tuple(parents.split()), subject[:500], author[:200], min(int(time or 0), _LAST_SECOND)
            )
            for sha, parents, time, author, subject, _ in zip(*[iter(fields)] * 6, strict=True)
        ]

    def commit(self, ref: str, key: str | None = None) -> Commit:
        return self.commits([self.resolve(ref, key)])[0]

    def entries(self, sha: str) -> dict[str, Entry]:
        entries = {}
        for line in self.git("ls-tree", "-r", "-z", "-l", "--full-tree", sha).split(b"\0")[:-1]:
            described, _, name = line.partition(b"\t")
            mode, _, key, size = described.decode().split()
            entries[os.fsdecode(name)] = Entry(mode, key, int(size) if size.isdecimal() else 0)
        return entries

    def blobs(self, keys: Sequence[str]) -> Iterator[bytes]:
        output = self.git("cat-file", "--batch", given="".join(f"{key}\n" for key in keys).encode())
        position = 0
        for key in keys:
            start = output.index(b"\n", position) + 1
            size = output[position:start].split()[-1]
            if not size.isdigit():
                raise GitError(f"the repository lacks the object {key}; clone it without --filter")
            yield output[start : start + int(size)]
            position = start + int(size) + 1
