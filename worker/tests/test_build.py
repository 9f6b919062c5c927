"""The cache never serves a stale image."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from maskbench_core import resources
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.resources import firmware_dir
from maskbench_worker.build import limits, sandbox, tools
from maskbench_worker.build.toolchain import available_toolchains
from maskbench_worker.native import build as native_build
from worker.tests.editing import edited

AND = {"family": "and", "variants": "isw", "shares": 2, "params": {"batch": 1}}


@pytest.fixture
def compiled(monkeypatch):
    """The commands that the builder has run."""
    commands = []

    def recording(command, *places):
        commands.append(command)
        return limits.run_limited(command, *places)

    monkeypatch.setattr(tools, "run_limited", recording)
    return commands


@pytest.fixture
def firmware(tmp_path):
    return shutil.copytree(firmware_dir(), tmp_path / "firmware")


@pytest.fixture
def image_of(firmware, run_bench):
    def run(**changes):
        (result,) = run_bench(catalogue=load_catalogue(firmware), **AND | changes)
        return result.image_hash or result.error

    return run


def rewrite(path, old, new):
    """Keeps the size and the time stamp, as a checkout or a copy may."""
    before = path.stat()
    assert len(old) == len(new)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_an_unchanged_build_runs_no_compiler_even_from_another_folder(run_bench, image_of, compiled):
    (first,) = run_bench(**AND)
    compiled.clear()

    assert image_of() == image_of(rng="free") == first.image_hash
    assert compiled == []


def test_every_input_changes_the_image(image_of):
    changes = [
        {},
        {"shares": 3},
        {"opt": "O0"},
        {"params": {"batch": 2}},
        {"rng": "prng"},
        {"profile": "stm32f407"},
    ]
    changes += [{"flags": "-falign-functions=32"}, {"variants": "dom"}]

    assert len({image_of(**change) for change in changes}) == len(changes)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("runtime/rng.h", "MB_RNG_ENABLE 4", "MB_RNG_ENABLE 6"),
        ("gadgets/and/pairwise.h", "(x[i] & y[i])", "(x[i] | y[i])"),
        ("runtime/sections.ld", "ALIGN(64) {", "ALIGN(2K) {"),
    ],
)
def test_an_edit_to_an_indirect_input_is_seen(firmware, image_of, path, old, new):
    before = image_of()
    rewrite(firmware / path, old, new)

    assert image_of() != before


def test_a_new_header_that_hides_another_is_seen(firmware, image_of):
    image_of()
    (firmware / "gadgets/and/isw/pairwise.h").write_text("#error hidden\n")

    assert "hidden" in image_of()


@pytest.mark.parametrize(
    "line",
    [
        'asm(".pushsection .text.mb_op_data\\n.incbin \\"gadgets/and/data.bin\\"\\n.popsection");',
        '#define NAME "data.bin"\nint mb_op_data(void) { return\n#include NAME\n; }',
    ],
    ids=["incbin", "computed include"],
)
def test_files_that_are_named_indirectly_are_seen(firmware, image_of, line):
    harness, data = firmware / "gadgets/and/harness.c", firmware / "gadgets/and/data.bin"
    harness.write_text(f"{harness.read_text()}\n{line}\n")
    data.write_text("1234")
    before = image_of()
    rewrite(data, "1234", "1235")

    assert len(before) == 64, before
    assert image_of() != before


@contextmanager
def hidden(folder):
    """A header comes and goes in front of the family's."""
    header = folder / "isw" / "pairwise.h"
    header.write_text('#include "../and.h"\n#define mb_random() 0\n#include "../pairwise.h"\n')
    yield
    header.unlink()


@pytest.mark.parametrize(
    "edit",
    [lambda folder: edited(folder / "pairwise.h", "= mb_random();", "= 0;"), hidden],
    ids=["edited", "hidden"],
)
def test_an_edit_that_is_undone_within_one_compiler_call_reaches_no_object(
    tmp_path, monkeypatch, firmware, image_of, edit
):
    clean = image_of()
    with edit(firmware / "gadgets/and"):
        assert len({clean, changed := image_of()}) == 2
        assert len(changed) == len(clean), changed
    monkeypatch.setenv("MASKBENCH_CACHE", str(tmp_path / "cache"))
    pending = [edit]

    def compile_during_an_edit(command, *places):
        if not (pending and any("/isw/" in word for word in command)):
            return limits.run_limited(command, *places)
        with pending.pop()(firmware / "gadgets/and"):
            return limits.run_limited(command, *places)

    monkeypatch.setattr(tools, "run_limited", compile_during_an_edit)

    assert (image_of(), image_of(), pending) == (clean, clean, [])


def test_a_long_lived_process_sees_edits_that_keep_a_files_size_and_time(firmware, run_bench, monkeypatch):
    monkeypatch.setattr(resources, "_firmware_in_use", firmware)

    def result():
        return run_bench(**AND)[0]

    clean = result()
    with edited(firmware / "gadgets/and/isw/variant.toml", '"SNI"', '"NI" '):
        assert (clean.claim, result().claim) == ("SNI", "NI")
    with edited(firmware / "platforms/stm32l4r5/profile.toml", "wait_states = 0", "wait_states = 3"):
        assert (clean.flash_wait_states, result().flash_wait_states) == (0, 3)
    with edited(firmware / "gadgets/and/and_reference.py", "and_)", "max) "):
        assert (clean.status, result().status) == ("ok", "wrong_output")
    assert result() == clean


def test_a_native_library_is_named_after_the_sources_that_were_compiled(tmp_path, monkeypatch):
    (tmp_path / "part").mkdir()
    source = tmp_path / "part/a.c"
    source.write_text("int a = 1;")
    library = native_build.Library("a", ("part",), folder=tmp_path)

    def copy_during_an_edit(command, **_):
        with edited(source, "1", "2"):
            shutil.copyfile(command[-2], command[-1].removeprefix("-o"))
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setattr(subprocess, "run", copy_during_an_edit)

    built = native_build.build_native(tmp_path / "out", library)

    assert (built.name, built.read_text()) == (native_build.library_name(library), "int a = 1;")


def test_the_environment_does_not_reach_the_compiler(tmp_path, monkeypatch, run_bench):
    (tmp_path / "injected.h").write_text("")
    monkeypatch.setenv("CPATH", str(tmp_path))
    monkeypatch.setattr(sandbox, "mechanism", lambda: None)

    (result,) = run_bench(files={"a.c": "#include <injected.h>"}, function="f", sources="a.c", shares=2)

    assert "injected.h" in result.error


def test_builds_at_the_same_time_compile_each_object_once(tmp_path, monkeypatch, run_bench, compiled):
    monkeypatch.setenv("MASKBENCH_CACHE", str(tmp_path))
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda _: run_bench(**AND)[0], range(4)))

    sources = [command[command.index("-c") + 1] for command in compiled if "-c" in command]
    assert {(result.status, result.image_hash) for result in results} == {("ok", results[0].image_hash)}
    assert len(sources) == len(set(sources)) > 3


def test_gcc_is_the_default_where_it_is_on_path(require_program):
    require_program("arm-none-eabi-gcc")

    assert list(available_toolchains()) == ["gcc", "clang"]


def test_without_gcc_clang_builds(tmp_path, monkeypatch, run_bench):
    monkeypatch.setenv("PATH", str(tmp_path))

    assert [(result.status, result.toolchain) for result in run_bench(**AND)] == [("ok", "clang")]


def test_a_file_name_is_never_an_option(run_bench):
    files = {"-DBROKEN.c": "int f(void) { return 0; }", "@list.c": "int g;"}

    (result,) = run_bench(files=files, function="f", sources="*.c", shares=2)

    assert (result.status, result.error) == ("ok", None)
