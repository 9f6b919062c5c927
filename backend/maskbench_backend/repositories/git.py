"""Reads a repository with git's plumbing. It checks nothing out, writes nothing and runs no hook."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from maskbench_backend.repositories.git_process import GitError, GitRefusalError, run_git, trusted_git_dir
from maskbench_core.errors import BadInputError, CannotRunError
from maskbench_core.verdicts.commits import Commit

LINK, SUBMODULE, PROGRAM = "120000", "160000", "100755"
#: How git complains of a file that it cannot read, as opposed to a name that fits no one commit.
_DAMAGE = re.compile(
    r"^(error: (?!.*(expected \w+ type|is ambiguous))|warning: ignoring broken ref)", re.MULTILINE
)
_DEEPEN = (
    "fetch its history with `git fetch --unshallow` (GitHub Actions: fetch-depth: 0; GitLab: GIT_DEPTH: 0)"
)
_LAST_SECOND = 253402214400


class Entry(NamedTuple):
    mode: str
    #: The object's id.
    key: str
    size: int


def check_ref(ref: str, key: str | None = None) -> str:
    ref = ref.strip()
    if not ref or ref.startswith(("-", "^")) or not ref.isprintable() or len(ref) > 1000:
        raise BadInputError(f"{ref[:80]!r} is not the name of a branch, tag or commit", key=key)
    return ref


def _looks_like_repository(folder: Path) -> bool:
    is_bare = all(os.path.lexists(folder / name) for name in ("HEAD", "objects", "refs"))
    return is_bare or os.path.lexists(folder / ".git")


def enclosing_repository(folder: Path) -> Path | None:
    """The nearest repository at or above the folder, within the bounds that git keeps to."""
    if not os.path.isdir(folder):  # noqa: PTH112  # Path raises where the folder cannot be reached.
        return None
    folder = folder.resolve()
    ceilings = [
        Path(each).resolve() for each in os.environ.get("GIT_CEILING_DIRECTORIES", "").split(":") if each
    ]
    may_cross = os.environ.get("GIT_DISCOVERY_ACROSS_FILESYSTEM", "").lower() in ("1", "true", "yes", "on")
    while not _looks_like_repository(folder):
        is_edge = folder.parent.stat().st_dev != folder.stat().st_dev and not may_cross
        if is_edge or folder.parent in (folder, *ceilings):
            return None
        folder = folder.parent
    return folder


def _git_dir_of(folder: Path) -> Path:
    reason, remedy = "", "name one, or start one there with `git init`"
    try:
        if not str(folder).isprintable() or not folder.is_dir():
            reason = " (there is no such folder)"
        elif (nearest := enclosing_repository(folder)) != folder.resolve():
            remedy = f"it lies inside {nearest}, which is one" if nearest else remedy
        elif git_dir := trusted_git_dir(folder.resolve()):
            return git_dir
    except (GitRefusalError, OSError) as error:
        reason = "" if "not a git repository" in str(error) else f" ({error})"
    raise BadInputError(f"is not a git repository{reason}; {remedy}", source=str(folder))


class Repository:
    """Raises BadInputError only for what the caller named. Whatever else fails is a GitError."""

    def __init__(self, folder: Path) -> None:
        """`folder` is the top of a checkout, or a bare repository. No folder above it stands in for it."""
        self.git_dir = self.root = _git_dir_of(folder)
        self.has_work_tree = False
        if self.git_dir != folder.resolve() and self.git("rev-parse", "--is-bare-repository") == b"false\n":
            self.root, self.has_work_tree = folder.resolve(), True

    @classmethod
    def around(cls, folder: Path) -> Self:
        """The repository that a user who stands in this folder means."""
        return cls(enclosing_repository(folder) or folder)

    def git(self, *arguments: str, given: bytes = b"") -> bytes:
        return run_git(
            self.git_dir, *arguments, work_tree=self.root if self.has_work_tree else None, given=given
        )

    def _words(self, *arguments: str) -> list[str]:
        """Empty where git's answer is no."""
        try:
            return self.git(*arguments).decode(errors="replace").split()
        except GitRefusalError as error:
            # git gives up on some names that lead nowhere, such as `main@{99}` or `HEAD:../x`.
            is_odd_name = re.search(r"@\{|:", arguments[-1])
            if (error.is_fatal and not is_odd_name) or _DAMAGE.search(error.said):
                raise
            return []

    def _object(self, name: str) -> str | None:
        found = self._words("rev-parse", "--verify", "-q", "--end-of-options", name)
        return found[0] if len(found) == 1 else None

    @property
    def is_shallow(self) -> bool:
        return self._words("rev-parse", "--is-shallow-repository") == ["true"]

    def find(self, ref: str) -> str | None:
        ref = check_ref(ref)
        if sha := self._object(f"{ref}^{{commit}}"):
            return sha
        # git is as silent about a ref whose object is lost as about one that never was.
        key = None if ":" in ref else self._object(ref)
        if key and key != ref.lower() and not self._object(f"{key}^{{}}"):
            raise GitError(f"{ref!r} names an object that cannot be read; check {self.root} with `git fsck`")
        return None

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

    def refs(self) -> dict[str, str]:
        """The commit of each branch and tag, by its whole name. Aliases are left out."""
        shape = "--format=%(if)%(symref)%(then)%(else)%(refname)%(end)"
        names = self.git("for-each-ref", shape, "refs/heads", "refs/remotes", "refs/tags").split(b"\n")
        names = list(filter(None, names))
        asked = b"".join(name + b"^{commit}\n" for name in names)
        answers = self.git("cat-file", "--batch-check=%(objectname)", given=asked).split(b"\n")
        return {
            name.decode(errors="replace"): sha.decode()
            for name, sha in zip(names, answers, strict=False)
            if not sha.endswith(b" missing")
        }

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

    def settings_in(self, file: Entry) -> bytes:
        """As `git config -zl` lists them. Empty for a file that is not in git's format."""
        try:
            return (
                b""
                if file.mode == SUBMODULE
                else self.git("config", "--no-includes", "-zl", f"--blob={file.key}")
            )
        except GitRefusalError as error:
            if "bad config line" not in error.said:
                raise
            return b""

    def blobs(self, keys: Sequence[str]) -> Iterator[bytes]:
        output = self.git("cat-file", "--batch", given="".join(f"{key}\n" for key in keys).encode())
        position = 0
        for key in keys:
            start = output.index(b"\n", position) + 1
            size = output[position:start].split()[-1]
            if not size.isdigit():
                raise GitError(
                    f"the repository lacks the object {key}; run `git fsck`, or clone without --filter"
                )
            yield output[start : start + int(size)]
            position = start + int(size) + 1
