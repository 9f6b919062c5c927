"""No other account can read the store or the cache."""

import os
import re
import stat
from contextlib import closing
from pathlib import Path

import pytest

from backend.tests.git.hosts import OTHER_UID
from maskbench_backend.services import tokens, transfer
from maskbench_backend.store.database import Database
from maskbench_core.errors import CannotRunError
from maskbench_core.resources import resource_root
from maskbench_host.folders import CACHE_PARTS, cache_dir


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MASKBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("MASKBENCH_CACHE")
    previous = os.umask(0)
    yield tmp_path / "home"
    os.umask(previous)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def exposed(folder):
    """The files that a group or everyone could reach from outside the folder."""
    if not mode(folder) & 0o077:
        return []
    files = [path for path in folder.iterdir() if path.is_file() and mode(path) & 0o077]
    return files + [path for inner in folder.iterdir() if inner.is_dir() for path in exposed(inner)]


def use(url=None):
    """The database is left open, so that its WAL and SHM files are there."""
    database = Database.open(url)
    tokens.adopt_worker_token(database, "a" * 32)
    for part in CACHE_PARTS:
        (cache_dir() / part).mkdir(exist_ok=True)
        (cache_dir() / part / "code").write_text("private")
    return closing(database)


def lay_open(folder):
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)


def give_away(monkeypatch, *paths):
    """Without root, we become the stranger instead."""
    if os.geteuid() == 0:
        for path in paths:
            os.chown(path, OTHER_UID, OTHER_UID)
    else:
        monkeypatch.setattr(os, "geteuid", lambda: OTHER_UID)


@pytest.mark.parametrize("is_named", [True, False])
def test_a_new_home_and_one_that_lay_open_are_private(home, monkeypatch, is_named):
    if not is_named:
        monkeypatch.delenv("MASKBENCH_HOME")
        monkeypatch.setenv("XDG_DATA_HOME", str(home))
        home /= "maskbench"
    with use():
        files = list(home.glob("maskbench.db*"))
        assert {"maskbench.db", "maskbench.db-wal", "maskbench.db-shm"} <= {path.name for path in files}
        assert (mode(home), {mode(path) for path in files}) == (0o700, {0o600})
        lay_open(home)
        assert len(exposed(home)) >= 3 + len(CACHE_PARTS)
        Database.open().close()
        assert (mode(home), {mode(path) for path in files}) == (0o700, {0o600})


@pytest.mark.parametrize("whose", ["with other files", "$HOME", "like /tmp", "another owner's"])
def test_a_folder_that_is_not_ours_alone_keeps_its_mode(home, monkeypatch, whose):
    home.mkdir()
    home.chmod(before := 0o1777 if whose == "like /tmp" else 0o777)
    theirs = [home / "notes", home / "cache/notes"] if whose == "with other files" else []
    for path in theirs:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    if whose == "$HOME":
        monkeypatch.setenv("HOME", str(home))
    if whose == "another owner's":
        give_away(monkeypatch, home)
    with use():
        assert (mode(home), sorted(exposed(home))) == (before, sorted(theirs))
        for path in set(home.rglob("*")) - set(theirs):
            path.chmod(0o777)
        with use():
            assert (mode(home), sorted(exposed(home))) == (before, sorted(theirs))


def test_a_database_a_cache_and_an_export_elsewhere_are_private(home, tmp_path, monkeypatch):
    (shared := tmp_path / "shared").mkdir()
    (tmp_path / "link.db").symlink_to(shared / "store.db")
    monkeypatch.setenv("MASKBENCH_CACHE", str(shared))
    with use(url := f"sqlite:///{tmp_path}/link.db") as database:
        assert (shared / "store.db-wal").exists()
        assert exposed(shared) == []
        lay_open(shared)
        (shared / "export.gz").touch()
        transfer.export_store(database, shared / "export.gz")
        with use(url):
            assert (mode(shared), exposed(shared)) == (0o755, [])


@pytest.mark.parametrize("name", ["maskbench.db", "maskbench.db-wal"])
def test_a_file_that_another_account_put_in_our_place_is_refused(home, monkeypatch, name):
    home.mkdir()
    home.chmod(0o1777)
    (home / name).touch()
    give_away(monkeypatch, home / name)
    with pytest.raises(CannotRunError, match=f"{name} belongs to another account"):
        Database.open()
    assert (home / name).read_bytes() == b""


def test_what_cannot_be_closed_is_refused_unless_it_is_read_only(home, monkeypatch):
    with use():
        lay_open(home)

    def refuse(*_):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(Path, "chmod", refuse)
    with pytest.raises(CannotRunError, match=r"maskbench\.db is open to every account"):
        Database.open()
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert cache_dir() == home / "cache"


def test_every_part_of_the_cache_is_listed():
    layers = ("core", "host", "worker", "backend", "cli")
    sources = [path for layer in layers for path in resource_root().glob(f"{layer}/maskbench*/**/*.py")]
    used = {name for path in sources for name in re.findall(r'cache_dir\(\) / "([^"]+)"', path.read_text())}
    assert "repositories" in used
    assert {name for name in used if not name.startswith("maskbench-")} <= set(CACHE_PARTS)
