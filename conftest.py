"""What all the tests share: a private data folder, the sample or full sweep, and system programs."""

import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings

from maskbench_backend.repositories.git_process import NOT_INHERITED

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the exhaustive sweeps, not a sample")
    parser.addoption(
        "--no-missing-programs", action="store_true", help="fail where a missing program would skip"
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "full: runs only with --full")
    config.addinivalue_line("markers", "one_in(n): without --full, only every n-th case runs")


def _sample(items):
    cases = Counter()
    for item in items:
        if not item.get_closest_marker("full"):
            thinned, test = item.get_closest_marker("one_in"), item.nodeid.partition("[")[0]
            if not thinned or cases[test] % thinned.args[0] == 0:
                yield item
            cases[test] += 1


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        sample = list(_sample(items))
        config.hook.pytest_deselected(items=list(set(items) - set(sample)))
        items[:] = sample
        return
    for item in items:
        item.add_marker(pytest.mark.timeout(3600))


@pytest.fixture(scope="session")
def full_sweep(request):
    return request.config.getoption("--full")


@pytest.fixture(scope="session", autouse=True)
def _private_folders(tmp_path_factory):
    """Tests never see the user's data, servers or boards. A session's processes share one build cache."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name for name in os.environ if name.startswith("MASKBENCH_") and name != "MASKBENCH_CACHE"
        ]:
            patch.delenv(name)
        for name in list(filter(NOT_INHERITED.fullmatch, os.environ)):
            patch.delenv(name)
        patch.setenv("MASKBENCH_HOME", str(base / "home"))
        patch.setenv("MASKBENCH_LOCK_DIR", str(base))
        patch.setenv("MASKBENCH_CACHE", os.environ.get("MASKBENCH_CACHE", str(shared / "cache")))
        yield


@pytest.fixture(scope="session")
def require_program(request):
    """Gives the path of a system program, also looked for in `folders`, or skips the test and names it."""

    def require(name, *folders):
        found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ.get("PATH", "")]))
        if found:
            return found
        end = pytest.fail if request.config.getoption("--no-missing-programs") else pytest.skip
        return end(f"needs the program {name}")

    return require


@pytest.fixture
def maskbench(tmp_path):
    """Runs the real command in `tmp_path`, with a data folder of its own."""

    def run(*arguments, **environment):
        return subprocess.run(
            [str(Path(sys.executable).with_name("maskbench")), *map(str, arguments)],
            cwd=tmp_path,
            env={**os.environ, "MASKBENCH_HOME": str(tmp_path / "home"), **environment},
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )

    return run


@pytest.fixture(scope="session")
def run_bench(require_program):
    """Runs one `[[bench]]` in this process, and gives its results."""
    from maskbench_core.sweeps.config import parse_config
    from maskbench_core.sweeps.expansion import expand
    from maskbench_worker.execute import execute
    from worker.tests.cross_check import assert_no_proof_of_a_leak

    def run(files=None, catalogue=None, exhaustive=False, **bench):
        contents = {
            name: text.encode() if isinstance(text, str) else text for name, text in (files or {}).items()
        }
        sweep = expand(parse_config({"bench": bench, "files": contents}), catalogue)
        if any(spec.toolchain == "gcc" for spec in sweep.runs):
            require_program("arm-none-eabi-gcc")
        results = [
            execute(spec, sweep.blobs, catalogue=catalogue, exhaustive=exhaustive).result
            for spec in sweep.runs
        ]
        for spec, result in zip(sweep.runs, results, strict=True):
            assert_no_proof_of_a_leak(spec, sweep.blobs, result, catalogue)
        return results

    return run


@pytest.fixture(scope="session")
def link_elf(tmp_path_factory):
    """Builds a bare image from one C or assembly source, as a toolchain other than ours might."""
    from maskbench_worker.native.build import package_dir

    zig = str(package_dir("ziglang") / "zig")
    target = ["--target=thumbv7em-none-eabihf", "-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16", "-ffreestanding"]
    layout = """SECTIONS {
        .text 0x08000000 : { KEEP(*(.vectors)) *(.text*) *(.rodata*) . = ALIGN(4); text_end = .; }
        .data 0x20000000 : AT(text_end) { *(.data*) }
        .bss (NOLOAD) : { *(.bss*) }
        /DISCARD/ : { *(.ARM.exidx*) }
    }"""

    def link(source, name="image.S", flags=(), link_flags=()):
        folder = tmp_path_factory.mktemp("elf")
        preamble = ".syntax unified; .thumb; .text; " if name.endswith(".S") else ""
        (folder / name).write_text(f"{preamble}{source}\n")
        (folder / "layout.ld").write_text(layout)
        for command in (
            ["clang", *target, "-O1", "-g", *flags, "-c", name, "-o", "image.o"],
            ["ld.lld", "-Tlayout.ld", "--entry=0", *link_flags, "image.o", "-o", "image.elf"],
        ):
            done = subprocess.run([zig, *command], cwd=folder, capture_output=True, text=True, check=False)
            assert done.returncode == 0, done.stderr
        return (folder / "image.elf").read_bytes()

    return link
