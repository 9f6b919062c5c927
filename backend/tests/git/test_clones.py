"""The cached clones of repositories that are elsewhere."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from backend.tests.git.hosts import Host, break_git, clones_in, contents
from backend.tests.git.repositories import Repo
from backend.tests.servers import eventually
from cli.tests.service.processes import is_gone
from maskbench_backend.repositories import clones, git_process
from maskbench_backend.repositories.clones import Owner, drop_clones
from maskbench_backend.repositories.remotes import default_branch, open_location, parse_location
from maskbench_core.errors import CannotRunError


@pytest.fixture
def around(tmp_path, monkeypatch, require_program):
    """The user's own repository, with the cache inside it."""
    require_program("git")
    made = Repo(tmp_path / "around")
    made.commit("precious")
    made.git("branch", "topic")
    made.git("tag", "v0")
    monkeypatch.setenv("MASKBENCH_CACHE", str(made.path / "cache"))
    return made


@pytest.fixture
def host(tmp_path, monkeypatch, around):
    return Host(tmp_path / "host", monkeypatch)


@pytest.fixture
def origin(tmp_path, around):
    made = Repo(tmp_path / "origin")
    made.commit("old", {"a.c": "old"})
    made.commit("new", {"a.c": "new"})
    return made


@pytest.fixture
def location(host, origin):
    return parse_location(host.url(origin))


def history(repository):
    shas = repository.first_parents(repository.resolve("main"))
    return list(repository.blobs([repository.entries(sha)["a.c"].key for sha in shas]))


def old_blob(clone):
    key = subprocess.check_output(["git", f"--git-dir={clone}", "rev-parse", "main~:a.c"], text=True).strip()
    return clone / "objects" / key[:2] / key[2:]


def overwrite(path, data):
    path.unlink(missing_ok=True)
    path.write_bytes(data)


def truncate_pack(clone):
    subprocess.run(["git", f"--git-dir={clone}", "repack", "-adq"], check=True)
    (pack,) = clone.glob("objects/pack/*.pack")
    overwrite(pack, pack.read_bytes()[:-60])


DAMAGE = {
    "no HEAD": lambda clone: (clone / "HEAD").unlink(),
    "no refs": lambda clone: shutil.rmtree(clone / "refs"),
    "no objects": lambda clone: shutil.rmtree(clone / "objects"),
    "no config": lambda clone: (clone / "config").unlink(),
    "an old object lost": lambda clone: old_blob(clone).unlink(),
    "an old object garbled": lambda clone: overwrite(old_blob(clone), b"garbage"),
    "an empty ref": lambda clone: overwrite(clone / "refs/heads/main", b""),
    "garbled packed-refs": lambda clone: overwrite(clone / "packed-refs", b"garbage"),
    "garbled config": lambda clone: overwrite(clone / "config", b"[core"),
    "a truncated pack": truncate_pack,
    "emptied": lambda clone: (shutil.rmtree(clone), clone.mkdir()),
    "a file in its place": lambda clone: (shutil.rmtree(clone), clone.touch()),
    "no cache": lambda clone: shutil.rmtree(clone.parents[1]),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_clone_heals_and_the_repository_around_it_is_untouched(around, origin, location, damage):
    before = contents(around.path / ".git")
    DAMAGE[damage](open_location(location).root)
    origin.commit("newest", {"a.c": "newest"})
    repository = open_location(location)
    assert contents(around.path / ".git") == before
    assert history(repository) == [b"old", b"new", b"newest"]
    assert default_branch(location, repository) == "main"
    assert clones_in(around.path / "cache") == [repository.root]


def test_a_damaged_clone_is_not_taken_as_it_is(location):
    old_blob(open_location(location).root).unlink()
    assert history(open_location(location, fetch=False)) == [b"old", b"new"]


def test_damage_that_leaves_no_trace_heals_after_one_failure(location):
    clone = open_location(location).root
    overwrite(old_blob(clone), b"garbage")
    clone.with_suffix(".seal").write_bytes(clones._seal(clone))
    with pytest.raises(CannotRunError):
        history(open_location(location))
    assert history(open_location(location)) == [b"old", b"new"]


def test_an_untouched_clone_is_not_checked_again(location, tmp_path, monkeypatch):
    assert open_location(location).find("v9") is None
    break_git(tmp_path, monkeypatch, "fsck", f"touch {tmp_path}/checked")
    clone = open_location(location).root
    assert not (tmp_path / "checked").exists()
    (clone / "stray").touch()
    open_location(location)
    assert (tmp_path / "checked").exists()


def test_stale_locks_go_and_the_clone_stays(origin, location):
    origin.git("branch", "topic")
    clone = open_location(location).root
    (clone / "mark").touch()
    names = ("refs/heads/main.lock", "packed-refs.lock", "packed-refs.new", "config.lock", "shallow.lock")
    leftovers = [clone / name for name in (*names, "HEAD.lock", "objects/pack/tmp_pack_x")]
    for path in leftovers:
        path.touch()
    head = origin.commit("newest")
    origin.git("branch", "-D", "topic")
    repository = open_location(location)
    assert (repository.find("main"), repository.find("topic")) == (head, None)
    assert [path for path in leftovers if path.exists()] == []
    assert (clone / "mark").exists()


def test_the_lock_of_a_live_git_is_respected(origin, location, monkeypatch):
    monkeypatch.setattr(clones, "_PATIENCE_SECONDS", 0)
    clone = open_location(location).root
    command = ["git", f"--git-dir={clone}", "update-ref", "--stdin"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, bufsize=0) as live:
        live.stdin.write(
            f"start\nupdate refs/heads/main {origin.git('rev-parse', 'main~')}\nprepare\n".encode()
        )
        eventually((clone / "refs/heads/main.lock").exists)
        with pytest.raises(CannotRunError, match=f"in use by a git with the process id {live.pid}"):
            open_location(location)
        assert (clone / "refs/heads/main.lock").exists()
        live.kill()
    assert history(open_location(location)) == [b"old", b"new"]


def test_a_live_fetch_is_waited_for_and_its_clone_is_not_dropped(host, location):
    clone = open_location(location).root

    def give_up():
        raise CannotRunError("tired of waiting")

    with ThreadPoolExecutor() as threads, host.being("silent"):
        fetching = threads.submit(open_location, location)
        ssh = eventually(host.waiting_ssh)
        try:
            (lock := clone / "packed-refs.lock").touch()
            with pytest.raises(CannotRunError, match=r"^tired of waiting"):
                open_location(location, Owner(location.url, give_up))
            drop_clones(list, location.url)
            assert lock.exists()
        finally:
            ssh.kill()
        assert isinstance(fetching.exception(), CannotRunError)


@pytest.mark.parametrize("failure", ["host down", "disk full", "check killed"])
def test_a_failure_does_not_cost_a_sound_clone(host, location, tmp_path, monkeypatch, failure):
    clone = open_location(location).root
    (clone / "mark").touch()
    if failure == "disk full":
        break_git(tmp_path, monkeypatch, "fetch", "echo 'fatal: No space left on device' >&2; exit 128")
    if failure == "check killed":
        break_git(tmp_path, monkeypatch, "fsck", "kill -KILL $$")
    with host.being("down"):
        for _ in range(2):
            with pytest.raises(CannotRunError, match="cannot fetch"):
                open_location(location)
        assert (clone / "mark").exists()
        if failure != "check killed":
            assert history(open_location(location, fetch=False)) == [b"old", b"new"]


def test_a_fetch_from_a_hook_writes_nothing_into_the_hooks_repository(around, location, monkeypatch):
    before = contents(theirs := around.path / ".git")
    for name, value in (
        ("DIR", theirs),
        ("OBJECT_DIRECTORY", theirs / "objects"),
        ("QUARANTINE_PATH", theirs),
    ):
        monkeypatch.setenv(f"GIT_{name}", str(value))
    assert history(open_location(location)) == [b"old", b"new"]
    assert contents(theirs) == before


@pytest.mark.parametrize("victim", ["maskbench", "git"])
def test_nothing_of_a_fetch_outlives_a_killed_process(host, location, victim):
    program = (
        "import sys, maskbench_backend.repositories.remotes as r\n"
        "r.open_location(r.parse_location(sys.argv[1]))"
    )
    command = [sys.executable, "-c", program, location.url]
    with host.being("silent"), subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as ours:
        eventually(host.waiting_ssh)
        family = psutil.Process(ours.pid).children(recursive=True)
        (git,) = [each for each in family if each.name() == "git"]
        (git if victim == "git" else ours).kill()
        eventually(lambda: all(map(is_gone, family)))
        assert ("killed by signal 9" in ours.stderr.read()) == (victim == "git")
    assert history(open_location(location)) == [b"old", b"new"]


def test_nothing_of_a_fetch_outlives_its_time_limit(host, location, monkeypatch):
    clone = open_location(location)
    monkeypatch.setattr(git_process, "_LIMIT_SECONDS", 1)
    family = []

    def note_family():
        family.extend([eventually(host.waiting_ssh)] if not family else [])

    with host.being("silent"), pytest.raises(CannotRunError, match="took more than"):
        default_branch(location, clone, note_family)
    eventually(lambda: is_gone(family[0]))


def test_a_clone_that_no_project_wants_goes_once_it_is_unused(around, location):
    clone = open_location(location).root
    drop_clones(list)
    assert clone.exists()
    for path in clone.parent.iterdir():
        os.utime(path, (time.time() - 25 * 3600,) * 2)
    drop_clones(lambda: [location.url], location.url)
    assert clone.exists()
    drop_clones(list)
    assert {path.suffix for path in clone.parent.iterdir()} <= {".lock"}


def test_a_password_is_on_no_command_line_and_in_no_file(around, tmp_path, monkeypatch):
    log = tmp_path / "log"
    break_git(tmp_path, monkeypatch, "fetch", f"cat /proc/$PPID/cmdline /proc/$$/cmdline > {log}; exit")
    clone = open_location(parse_location("https://me:hunter2@127.0.0.1/app")).root
    seen = log.read_bytes() + b"".join(contents(clone.parent).values())
    assert b"https://127.0.0.1/app" in seen
    assert (b"hunter2" in seen, b"Authorization" in seen) == (False, False)
