"""Users' code reads nothing outside its tree, under either mechanism and with either toolchain."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from maskbench_core.records.messages import UnconfinedError
from maskbench_worker.build import landlock, sandbox
from maskbench_worker.build.limits import run_limited
from maskbench_worker.build.toolchain import GCC, select_toolchain
from worker.tests.building.support import outcome_of

SECRET = "a_private_word"
#: Each puts the file's contents in the image or in the log. By the source's name.
WAYS_IN = {
    "include": ("a.c", '#include "{path}"'),
    "include from above": ("a.c", '#include "../../../../../../../../../..{path}"'),
    "include through a link": ("a.c", '#include "{link}"'),
    "include through /proc": ("a.c", '#include "/proc/self/root{path}"'),
    "quoted by a warning": ("a.c", '#line 1 "{path}"\n#warning look'),
    "embed": ("a.c", '[[gnu::section(".loot")]] const char loot[] = {{\n#embed "{path}"\n}};'),
    "inline incbin": ("a.c", '__asm__(".pushsection .loot; .incbin \\"{path}\\"; .popsection");'),
    "inline assembler include": ("a.c", '__asm__(".include \\"{path}\\"");'),
    "incbin": ("b.S", '.section .loot\n.incbin "{path}"'),
    "assembler include": ("b.s", '.include "{path}"'),
    "linker input": ("a.c", '#pragma comment(lib, "{path}")'),
}
ONLY_WITH = {"embed": "clang", "linker input": "clang", "quoted by a warning": "gcc"}


def shows_the_secret(outcome):
    return any(SECRET.encode() in each for each in (outcome.log.encode(), *outcome.artifacts.values()))


def prying(way, private):
    name, template = WAYS_IN[way]
    return {name: template.format(path=private, link=private.with_name("link")) + "\n"}


@pytest.fixture
def private(tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/link").symlink_to("private")
    (path := tmp_path / "home/private").write_text(f"{SECRET} 1 2\n")
    return path


def test_no_way_in_reaches_a_private_file(monkeypatch, mechanism, toolchain, private):
    ways = [way for way in WAYS_IN if ONLY_WITH.get(way, toolchain) == toolchain]
    # First, so that the cache holds what the unconfined compiler made of the same sources.
    with monkeypatch.context() as patch:
        patch.setattr(sandbox, "mechanism", lambda: None)
        assert [way for way in ways if shows_the_secret(outcome_of(prying(way, private), toolchain))] == ways

    outcomes = {way: outcome_of(prying(way, private), toolchain, require_sandbox=True) for way in ways}

    assert [way for way, outcome in outcomes.items() if shows_the_secret(outcome)] == []
    assert [way for way, outcome in outcomes.items() if outcome.result.status != "build_failed"] == [
        way for way in ways if way == "quoted by a warning"
    ]


@pytest.mark.parametrize(
    "source", ['#if __has_include("{}")\n#error found\n#endif', '#pragma GCC dependency "{}" found']
)
def test_a_question_about_a_private_file_is_not_answered_with_yes(mechanism, toolchain, private, source):
    os.utime(private, (2**32, 2**32))

    log = outcome_of({"a.c": source.format(private) + "\n"}, toolchain).log

    assert [line for line in log.splitlines() if "error: #error found" in line or ": found" in line] == []
    assert "older than" not in log


def test_only_the_view_can_be_read_and_only_its_folder_written(mechanism, private, tmp_path, monkeypatch):
    monkeypatch.setenv("CI_TOKEN", SECRET)
    tree, scratch = tmp_path / "tree", tmp_path / "scratch"
    for folder in (tree, scratch):
        folder.mkdir()
    (tree / "own").write_text("own")
    (tree / "link").symlink_to(private)
    outcome_of({})
    cached = next(path for path in Path(os.environ["MASKBENCH_CACHE"], "builds").iterdir() if path.is_file())

    def run(script):
        return run_limited(["/bin/sh", "-c", script], tree, scratch, sandbox.View([tree], scratch))

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        hidden = [private, "link", cached, "/etc/passwd", "/proc/self/environ", "/proc/version"]
        hidden += [
            f"/proc/{pid}/{name}" for pid in (other.pid, os.getpid()) for name in ("environ", "cmdline")
        ]
        assert [path for path in hidden if run(f"cat {path}").succeeded] == []
    denied = [f"ls {private.parent}", "ls /usr/local", "echo >> own", "echo > new", f"rm {private}"]
    assert [script for script in denied if run(script).succeeded] == []
    allowed = run('cat own > "$TMPDIR/copy" && env')
    assert (allowed.succeeded, SECRET in allowed.messages) == (True, False)
    assert (scratch / "copy").read_text() == "own"
    # The restriction stays with the program.
    assert SECRET in private.read_text()


def test_a_toolchain_in_a_home_folder_does_not_open_that_folder(
    mechanism, private, monkeypatch, require_program
):
    real, home = Path(require_program(GCC)).resolve(), private.parent
    prefix = real.parents[1]
    (home / "bin").mkdir()
    shutil.copy(real, home / "bin" / GCC)
    for name in ("lib", "libexec", "arm-none-eabi"):
        (home / name).symlink_to(prefix / name)
    (beside := home / "bin/private").write_text(private.read_text())
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")
    assert select_toolchain("gcc").program.is_relative_to(home)

    assert outcome_of({"a.c": "#include <stdint.h>\n"}, "gcc").result.status == "ok"
    for path in (private, beside):
        outcome = outcome_of(prying("incbin", path), "gcc")
        assert (outcome.result.status, shows_the_secret(outcome)) == ("build_failed", False)


@pytest.mark.parametrize("device", ["/dev/stdin", "/dev/stderr", "/proc/self/fd/1", "/dev/ptmx"])
def test_code_cannot_make_a_compiler_wait(mechanism, toolchain, device):
    """If it could, it would pass for a frozen machine."""
    assert outcome_of({"a.c": f'#include "{device}"\n'}, toolchain).result.status in ("ok", "build_failed")


def test_without_either_mechanism_only_the_users_own_files_are_built(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(landlock, "version", lambda: 0)

    with pytest.raises(UnconfinedError):
        outcome_of({}, require_sandbox=True)
    assert outcome_of({}).result.status == "ok"
