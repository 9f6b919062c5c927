"""git reads the repository that it was told, and its own failures are nobody's bad input."""

import os
import shutil

import pytest

from backend.tests.git.hosts import OTHER_UID, break_git
from backend.tests.git.repositories import CONFIG, Repo
from maskbench_backend.repositories.git import Repository
from maskbench_backend.repositories.remotes import Location, open_location
from maskbench_backend.repositories.snapshots import ConfigPlace, Snapshots
from maskbench_backend.repositories.trees import Source
from maskbench_core.errors import BadInputError, CannotRunError


@pytest.fixture
def repo(tmp_path, require_program):
    require_program("git")
    made = Repo(tmp_path / "app")
    made.commit("start", {"maskbench.toml": CONFIG, "src/a.c": "a"})
    return made


@pytest.fixture
def library(repo, tmp_path):
    made = Repo(tmp_path / "library")
    made.commit("start", {"b.c": "b"})
    repo.git("submodule", "add", "../library", "lib")
    repo.commit("use it", {"maskbench.toml": CONFIG.replace("src/", "lib/")})
    return made


def files_of(repository, ref="HEAD", allowed=()):
    sha = ref and repository.resolve(ref)
    source = Source(repository, Location("", str(repository.root)), allowed)
    return Snapshots(source, ConfigPlace(), sha).at(sha).config.files


def test_a_user_may_stand_in_a_subfolder_a_linked_worktree_or_a_bare_repository(repo, tmp_path):
    repo.git("worktree", "add", "--detach", linked := tmp_path / "linked")
    repo.git("clone", "--bare", ".", bare := tmp_path / "bare.git")
    repo.git("-C", bare, "worktree", "add", "--detach", of_bare := tmp_path / "of-bare")
    repo.git("clone", f"--separate-git-dir={tmp_path}/apart.git", ".", apart := tmp_path / "apart")
    (link := tmp_path / "link").symlink_to(repo.path / "src")
    checkouts = {link: repo.path} | {root / "src": root for root in (repo.path, linked, of_bare, apart)}
    for start, root in checkouts.items():
        (root / "src/a.c").write_text(root.name)
        repository = Repository.around(start)
        assert repository.root == root
        assert files_of(repository) == {"src/a.c": b"a"}
        assert files_of(repository, None) == {"src/a.c": root.name.encode()}
    for start, root in ((bare, bare), (bare / "refs", bare), (repo.path / ".git/refs", repo.path / ".git")):
        repository = Repository.around(start)
        assert (repository.root, repository.has_work_tree) == (root, False)
        assert files_of(repository) == {"src/a.c": b"a"}


def test_the_search_keeps_below_the_users_ceiling(repo, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(repo.path))
    with pytest.raises(BadInputError, match="is not a git repository"):
        Repository.around(repo.path / "src")


@pytest.mark.parametrize("parent", ["plain", "with:colon"])
@pytest.mark.parametrize("lost", [".git", ".git/HEAD", ".git/objects"])
def test_no_repository_above_stands_in_for_a_folder(repo, parent, lost):
    inner = Repo(repo.path / parent / "inner")
    inner.commit("inner")
    assert Repository(inner.path).commit("HEAD").subject == "inner"
    (inner.path / lost).rename(repo.path.parent / "lost")
    with pytest.raises(BadInputError, match="is not a git repository"):
        Repository(inner.path)
    with pytest.raises(CannotRunError, match="is not a git repository"):
        open_location(Location("", str(inner.path)))
    if lost != ".git":
        with pytest.raises(BadInputError, match="is not a git repository"):
            Repository.around(inner.path)


def test_a_repository_that_breaks_while_open_is_not_replaced_by_the_one_above(repo):
    inner = Repo(repo.path / "inner")
    inner.commit("inner")
    repository = Repository(inner.path)
    (inner.path / ".git/HEAD").unlink()
    with pytest.raises(CannotRunError):
        repository.find("main")


def test_the_variables_of_a_hook_do_not_lead_to_its_repository(repo, tmp_path, monkeypatch):
    other = Repo(tmp_path / "other")
    other.commit("other", {"src/other.c": "other"})
    head = repo.commit("second")
    (cut := tmp_path / "cut").write_text(f"{head}\n")
    theirs = other.path / ".git"
    for name, value in {
        "DIR": theirs,
        "COMMON_DIR": theirs,
        "WORK_TREE": other.path,
        "INDEX_FILE": theirs / "index",
        "OBJECT_DIRECTORY": theirs / "objects",
        "ALTERNATE_OBJECT_DIRECTORIES": theirs / "objects",
        "GRAFT_FILE": cut,
        "SHALLOW_FILE": cut,
    }.items():
        monkeypatch.setenv(f"GIT_{name}", str(value))
    repository = Repository.around(repo.path / "src")
    assert len(repository.first_parents(repository.resolve("HEAD"))) == 2
    assert files_of(repository, None) == {"src/a.c": b"a"}
    assert repository.find((theirs / "refs/heads/main").read_text().strip()) is None


def test_another_owners_repository_is_refused_unless_git_is_told_to_trust_it(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config := tmp_path / "config"))
    if os.geteuid() == 0:
        os.chown(repo.path, OTHER_UID, OTHER_UID)
    else:
        monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    with pytest.raises(BadInputError, match=r"dubious ownership.*safe\.directory"):
        Repository.around(repo.path / "src")
    config.write_text(f"[safe]\ndirectory = {repo.path}\n")
    assert files_of(Repository.around(repo.path / "src"), None) == {"src/a.c": b"a"}


@pytest.mark.parametrize("ref", ["HEAD", None])
@pytest.mark.parametrize("damage", ["empty .git", "dangling .git", "emptied", "emptied, with a git:// URL"])
def test_a_damaged_submodule_is_not_read_from_the_checkout_around_it(repo, library, ref, damage):
    if "git://" in damage:
        repo.git("config", "-f", ".gitmodules", "submodule.lib.url", "git://127.0.0.1/library")
        repo.commit("move it")
    repo.git("fetch", library.path, "main:library")
    shutil.rmtree(repo.path / ".git/modules")
    if damage != "dangling .git":
        shutil.rmtree(repo.path / "lib")
        (repo.path / ("lib/.git" if damage == "empty .git" else "lib")).mkdir(parents=True)
    with pytest.raises(CannotRunError, match=r"git submodule update|lib: is not a git repository"):
        files_of(Repository(repo.path), ref)


def test_a_submodule_source_that_is_away_is_no_fault_of_the_commit(repo, library, tmp_path):
    repo.git("clone", ".", clone := tmp_path / "clone")
    shutil.rmtree(library.path)
    with pytest.raises(CannotRunError, match="no such folder"):
        files_of(Repository(clone), allowed=[str(library.path)])


def test_a_garbled_gitmodules_is_the_fault_of_the_commit(repo, library):
    repo.commit("garble", {".gitmodules": "[submodule"})
    with pytest.raises(BadInputError, match=r"is not in \.gitmodules"):
        files_of(Repository(repo.path))


@pytest.mark.parametrize(
    "word", ["--absolute-git-dir", "--verify", "ls-tree", "cat-file", "--blob", "modules/lib"]
)
def test_a_killed_git_is_no_bad_input(repo, library, tmp_path, monkeypatch, word):
    break_git(tmp_path, monkeypatch, word, "kill -KILL $$")
    with pytest.raises(CannotRunError, match="killed by signal 9"):
        files_of(Repository(repo.path))


@pytest.mark.parametrize("word", ["--verify", "--blob", "merge-base"])
def test_a_git_that_gives_up_is_no_bad_input(repo, library, tmp_path, monkeypatch, word):
    repository = Repository(repo.path)
    break_git(tmp_path, monkeypatch, word, "echo 'fatal: Out of memory' >&2; exit 128")
    with pytest.raises(CannotRunError, match="Out of memory"):
        files_of(repository, repository.merge_base("HEAD", "main"))


@pytest.mark.parametrize("text", [None, "garbage"])
@pytest.mark.parametrize("name", ["v1", "v1^{commit}", "v1^{tree}", "v1:.gitmodules", "v1:maskbench.toml"])
def test_an_unreadable_object_is_no_bad_input(repo, library, name, text):
    repo.git("tag", "-am", "release", "v1")
    key = repo.git("rev-parse", name)
    repo.write({f".git/objects/{key[:2]}/{key[2:]}": text})
    with pytest.raises(CannotRunError):
        files_of(Repository(repo.path), "v1")


def test_a_name_that_fits_no_commit_is_bad_input(repo):
    repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/gone")
    repo.git("tag", "tree", "HEAD^{tree}")
    repository = Repository(repo.path)
    for ref in (
        "v9",
        "HEAD~9",
        "main@{99}",
        "@{u}",
        "tree",
        "HEAD:src",
        "HEAD:../x",
        "1" * 40,
        "origin/HEAD",
    ):
        with pytest.raises(BadInputError, match="unknown ref"):
            repository.resolve(ref)
