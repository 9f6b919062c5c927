"""The build cache heals, keeps to its limit, and may be deleted at any moment."""

import os
import shutil
import threading
import time
from itertools import cycle

import pytest

from maskbench_core.errors import BadInputError
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_host.folders import cache_limit_bytes
from maskbench_worker import cache
from maskbench_worker.emulator import abi
from maskbench_worker.execute import execute
from maskbench_worker.failure import MachineError
from maskbench_worker.installation import Installation
from maskbench_worker.native import build as native_build

DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: os.truncate(path, 0),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
}
LONG_AGO = time.time() - 2 * 3600


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MASKBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def outcome():
    bench = {"family": "and", "variants": "isw", "shares": 2, "params": {"batch": 1}, "toolchain": "clang"}
    made = execute(expand(parse_config({"bench": bench, "tracked": True})).runs[0], {})
    return made.result.model_copy(update={"notes": []}), made.artifacts


def entry(number):
    return cache.Entry("builds", f"{number:040x}")


def age(path, moment=LONG_AGO):
    os.utime(path, (moment, moment))


def test_objects_images_and_memos_heal(folder):
    clean = outcome()
    assert (clean[0].status, len(files_in(folder / "images"))) == ("ok", 1)

    for path, damage in zip(files_in(folder), cycle(DAMAGE.values())):
        damage(path)

    assert outcome() == clean


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_entry_is_made_again(damage):
    entry(1).write([b"old", b"", b"parts"])
    assert entry(1).read_or_make(list) == [b"old", b"", b"parts"]

    damage(entry(1).path)

    assert entry(1).read_or_make(lambda: [b"new"]) == entry(1).read() == [b"new"]


def test_the_copy_of_the_firmware_heals():
    installation = Installation()
    installation.restore_copy()
    header = installation.firmware_copy / "lib/masked.h"
    whole = header.read_bytes()

    for name, damage in DAMAGE.items():
        header.chmod(0o644)
        damage(header)
        assert not installation.is_intact()
        installation.restore_copy()
        assert (header.read_bytes(), installation.is_intact()) == (whole, True), name


def test_a_native_library_heals(tmp_path, monkeypatch):
    library = native_build.Library("a", (), folder=tmp_path)
    path = cache.Entry("native", native_build.library_name(library)).path
    whole, builds = b"the library's code", []

    def build_again(out_dir, _):
        builds.append(out_dir / path.name)
        builds[-1].write_bytes(whole)
        return builds[-1]

    monkeypatch.setattr(native_build, "build_native", build_again)
    assert abi.find_or_build(library) == path
    for damage in (lambda path: None, *DAMAGE.values()):
        damage(path)
        assert abi.find_or_build(library).read_bytes() == whole
    assert len(builds) == 1 + len(DAMAGE)


def test_a_build_outlasts_a_cache_that_is_deleted_all_the_while(folder):
    clean, done = outcome(), threading.Event()
    shutil.rmtree(folder)

    def delete():
        while not done.wait(0.001):
            shutil.rmtree(folder, ignore_errors=True)

    (thread := threading.Thread(target=delete)).start()
    try:
        assert outcome() == clean
    finally:
        done.set()
        thread.join()


def test_a_cache_that_takes_no_file_fails_no_run(folder):
    clean = outcome()
    for path in files_in(folder / "images"):
        path.unlink()
        path.mkdir()
    shutil.rmtree(folder / "builds")
    (folder / "builds").touch()
    assert outcome() == clean


def test_a_copy_of_the_firmware_that_cannot_be_written_names_its_folder(folder):
    installation = Installation()
    installation.firmware_copy.parent.mkdir(exist_ok=True)
    installation.firmware_copy.touch()
    installation.restore_copy()
    shutil.rmtree(folder / "firmware")
    (folder / "firmware").touch()
    with pytest.raises(MachineError, match=f"cannot write to {folder}/firmware: "):
        installation.restore_copy()


def test_it_keeps_to_its_limit_and_loses_what_was_used_least_recently(folder, monkeypatch):
    monkeypatch.setenv("MASKBENCH_CACHE_MB", "1")
    for number in range(100):
        entry(number).write([bytes(50_000)])
        age(entry(number).path, LONG_AGO + number)
        assert entry(0).read() == [bytes(50_000)]
        assert sum(path.stat().st_size for path in files_in(folder)) <= 1_000_000

    kept = [number for number in range(100) if entry(number).path.exists()]
    assert len(kept) >= 15
    assert kept == [0, *range(101 - len(kept), 100)]


def test_a_build_needs_no_room_in_the_cache(folder, monkeypatch):
    monkeypatch.setattr(cache, "cache_limit_bytes", lambda: 1)

    assert outcome()[0].status == "ok"
    assert files_in(folder / "builds") == [folder / "builds/ledger"]


def test_a_write_does_not_walk_the_cache(monkeypatch):
    entry(0).write([b"first"])
    monkeypatch.setattr(cache, "_trim", lambda room: pytest.fail("trimmed"))

    for number in range(1, 100):
        entry(number).write([bytes(50_000)])


def test_a_trim_removes_leftovers_and_unused_firmware_and_nothing_else(folder, monkeypatch):
    key = "ab" * 20
    gone = [f"builds/{key}.lock", f"builds/{key}.1.partial", "builds/ab/tmp1/made/unit.o"]
    gone += ["native/.building-x1/a.o", f"firmware/{'a' * 32}/lib/masked.h", f"images/{key}.json"]
    in_use = f"firmware/{'b' * 32}/lib/masked.h"
    kept = [in_use, "firmware/gadgets/own.c", "images/holiday.png", f"repositories/{'c' * 24}/HEAD"]
    for name in (*gone, *kept):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(bytes(1_000_000))
    for path in folder.rglob("*"):
        age(path)
    cache.note_use((folder / in_use).parents[1])
    (under_way := folder / f"builds/{key}.2.partial").touch()

    monkeypatch.setenv("MASKBENCH_CACHE_MB", "1")
    cache.note_growth(0)

    assert [name for name in (*gone, *kept) if (folder / name).exists()] == kept
    assert under_way.exists()


def test_a_frozen_process_holds_up_no_other_for_long(monkeypatch):
    monkeypatch.setattr(cache, "_PATIENCE_SECONDS", 0.1)
    made = []
    with cache.turn(entry(1).path):
        other = threading.Thread(target=lambda: made.extend(entry(1).read_or_make(lambda: [b"made"])))
        other.start()
        other.join()

    assert made == [b"made"]


@pytest.mark.parametrize("typed", ["0", "-1", "2G", "1.5", "1" * 5000])
def test_a_wrong_limit_is_bad_input(monkeypatch, typed):
    monkeypatch.setenv("MASKBENCH_CACHE_MB", typed)

    with pytest.raises(BadInputError, match="MASKBENCH_CACHE_MB: must be a whole number"):
        cache_limit_bytes()
