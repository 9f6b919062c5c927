"""The machine's failure is never a result, and the code's never passes for the machine's."""

import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from backend.tests.servers import eventually
from maskbench_core.errors import CannotRunError
from maskbench_worker.build import limits, tools
from maskbench_worker.build.toolchain import GCC, select_toolchain
from maskbench_worker.failure import MachineError
from maskbench_worker.targets.rtl.yosys import Yosys
from worker.tests.building.support import outcome_of, put_on_path

ENDLESS = ".macro a n\n.if \\n\na \\n-1\na \\n-1\n.endif\n.endm\n.rept 5000\na 16\n.endr\n"
GREEDY = f'.rept 4000000\n.ascii "{"x" * 1000}"\n.endr\n'
ENDLESS_C = (
    "#define A0 +1\n" + "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(40)) + "#if A40\n#endif\n"
)


@pytest.fixture
def novel(tmp_path):
    """A source that no cache has."""
    return {"a.c": f"/* {tmp_path} */ int g;\n"}


def busy_tool():
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.cpu_times().user > 0.15 and not process.children():
                return process
    return None


@pytest.mark.parametrize(
    ("files", "number"),
    [({"a.c": ENDLESS_C}, signal.SIGKILL), ({"a.S": ENDLESS}, signal.SIGTERM)],
    ids=["compiler", "assembler"],
)
def test_a_tool_that_is_killed_under_its_driver_is_the_machines_failure(mechanism, toolchain, files, number):
    outcome_of({}, toolchain)
    with ThreadPoolExecutor(1) as thread:
        building = thread.submit(outcome_of, files, toolchain)
        eventually(busy_tool).send_signal(number)

        with pytest.raises(MachineError, match=f"killed by signal {number:d}"):
            building.result()


def meddle(monkeypatch, replace):
    """`replace` gives a script to run in place of a command, or nothing."""

    def run(command, *places):
        script = replace(command)
        return limits.run_limited(["/bin/sh", "-c", script] if script else command, *places)

    monkeypatch.setattr(tools, "run_limited", run)


def test_a_killed_linker_is_the_machines_failure_and_is_not_remembered(monkeypatch, toolchain, novel):
    with monkeypatch.context() as patch:
        meddle(patch, lambda command: "firmware.elf" in command and "kill -9 $$")
        with pytest.raises(MachineError, match="killed by signal 9"):
            outcome_of(novel, toolchain)

    assert outcome_of(novel, toolchain).result.status == "ok"


@pytest.mark.parametrize("script", ["echo 'Input/output error'; exit 1", "kill -SEGV $$", "exit 1"])
def test_a_failure_that_does_not_repeat_is_outlasted(monkeypatch, novel, script):
    pending = [script]
    meddle(monkeypatch, lambda command: "./a.c" in command and pending and pending.pop())

    assert (outcome_of(novel).result.status, pending) == ("ok", [])


@pytest.mark.parametrize("number", [errno.EMFILE, errno.ENOMEM, errno.ENOSPC])
@pytest.mark.parametrize("step", ["-c", "ld.lld"])
def test_tools_that_fail_on_sound_code_too_blame_no_code(monkeypatch, novel, number, step):
    meddle(monkeypatch, lambda command: step in command and f"echo 'error: {os.strerror(number)}'; exit 1")

    with pytest.raises(MachineError, match=os.strerror(number)):
        outcome_of(novel)


def test_a_compiler_that_vanishes_is_neither_blamed_on_the_code_nor_replaced(
    monkeypatch, tmp_path, novel, require_program
):
    put_on_path(monkeypatch, tmp_path / GCC, f'exec {require_program(GCC)} "$@"')
    assert outcome_of({}, "gcc").result.status == "ok"
    (tmp_path / GCC).unlink()

    with pytest.raises(MachineError, match="gcc cannot build anything on this machine"):
        outcome_of(novel, "gcc")
    assert select_toolchain(None).program == tmp_path / GCC


def test_a_missing_toolchain_gives_no_result(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(CannotRunError, match="not on PATH"):
        outcome_of({}, "gcc")


def test_sources_that_vanish_under_the_compiler_are_the_machines_failure(monkeypatch, novel):
    def run(command, folder, *places):
        if "./a.c" in command:
            (folder / "a.c").unlink(missing_ok=True)
        return limits.run_limited(command, folder, *places)

    monkeypatch.setattr(tools, "run_limited", run)

    with pytest.raises(MachineError, match="changed while"):
        outcome_of(novel)


def test_a_file_of_ours_that_cannot_be_read_is_not_bad_input(monkeypatch):
    def failing(path, *_):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    outcome_of({})
    monkeypatch.setattr("maskbench_worker.image.elf.ELFFile", failing)

    with pytest.raises(MachineError, match="Input/output error"):
        outcome_of({"a.c": "int g;"})


_IN_ANOTHER_PROCESS = """
import sys
from worker.tests.building.support import outcome_of
print(outcome_of({"a.S": sys.argv[1] + "\\n"}, sys.argv[2]).result.status)
"""
LARGE = ".section .rodata.large\n.fill 3000000, 1, 1"


def last_words(source, toolchain, *before):
    command = [*map(str, before), sys.executable, "-c", _IN_ANOTHER_PROCESS, source, toolchain]
    root = Path(__file__).parents[3]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    return (done.stdout + done.stderr).splitlines()[-1]


@pytest.mark.parametrize("mechanism", ["bubblewrap"], indirect=True)
def test_a_disk_with_room_for_small_programs_only(mechanism, tmp_path, toolchain):
    small_disk = [
        "--dev-bind",
        "/",
        "/",
        "--size",
        1 << 20,
        "--tmpfs",
        tmp_path,
        "--setenv",
        "TMPDIR",
        tmp_path,
    ]

    said = last_words(f"{LARGE} /* {tmp_path} */", toolchain, "bwrap", *small_disk)

    assert said.endswith(f"MachineError: cannot write to {tmp_path}: No space left on device")


@pytest.mark.parametrize(
    ("limit", "source", "cause"),
    [
        ("-f 2000", LARGE, "File size limit"),
        pytest.param("-v 1500000", GREEDY, "out of memory", marks=pytest.mark.full),
    ],
    ids=["output", "memory"],
)
def test_a_machine_with_lower_limits_than_ours(limit, source, cause):
    said = last_words(source, "clang", "/bin/sh", "-c", f'ulimit {limit}; exec "$@"', "sh")

    assert ("MachineError" in said, cause in said) == (True, True), said


def test_a_compiler_that_gets_no_processor_time_is_the_machines_failure(monkeypatch, novel):
    outcome_of({})
    meddle(monkeypatch, lambda command: "./a.c" in command and "sleep 600")
    monkeypatch.setattr(limits, "LIMITS", limits.Limits(wall_seconds=1))

    with pytest.raises(MachineError, match="frozen or overloaded"):
        outcome_of(novel)
    eventually(lambda: "sleep" not in [each.name() for each in psutil.Process().children(recursive=True)])


@pytest.mark.parametrize(
    ("lower", "source"),
    [
        ({"output_bytes": 1 << 20}, ".fill 4000000, 1, 1\n"),
        ({"cpu_seconds": 1}, ENDLESS),
        ({"memory_bytes": 400 << 20}, GREEDY),
    ],
    ids=["output", "cpu", "memory"],
)
def test_code_that_breaks_a_stated_limit_fails(monkeypatch, toolchain, lower, source):
    outcome_of({}, toolchain)
    monkeypatch.setattr(limits, "LIMITS", limits.Limits(**lower))

    result = outcome_of({"a.S": source}, toolchain).result

    assert (result.status, "the compiler was stopped" in result.error) == ("build_failed", True)


PHRASES = [
    *map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENOMEM, errno.EIO)),
    "arm-none-eabi-gcc: fatal error: Killed signal terminated program cc1",
    "zig: error: unable to execute command: Killed",
    "cc1: out of memory allocating 8 bytes",
]


@pytest.mark.parametrize("name", ["a.c", "a.S"])
@pytest.mark.parametrize("ending", ["", "#pragma clang __debug crash\n"], ids=["error", "crash"])
def test_code_cannot_pass_for_the_machine_by_what_it_prints(toolchain, name, ending):
    source = "".join(f"#error {phrase}\n" for phrase in PHRASES) + ending

    result = outcome_of({name: source}, toolchain).result

    assert (result.status, result.is_the_machines_failure) == ("build_failed", False)


@pytest.mark.parametrize(
    ("script", "cause"),
    [("kill -9 $$", "killed by signal 9"), ("echo 'ERROR: ABC failed'; exit 1", "ABC failed")],
)
def test_a_failure_of_yosys_is_the_machines(script, cause):
    with pytest.raises(MachineError, match=cause):
        Yosys(("/bin/sh", "-c", script), "Yosys 1").run("", {}, [])
