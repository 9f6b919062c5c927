"""Runs a compiler with limits on time, memory and output, and for users' code under bubblewrap."""

import resource
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

from maskbench_worker.build.toolchain import ENVIRONMENT

_SYSTEM_FOLDERS = ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives")
MAX_MESSAGE_BYTES = 64 << 10


@dataclass(frozen=True)
class Limits:
    cpu_seconds: int = 60
    wall_seconds: int = 300
    memory_bytes: int = 2 << 30
    output_bytes: int = 64 << 20


LIMITS = Limits()


@dataclass(frozen=True)
class Finished:
    succeeded: bool
    messages: str


def sandbox_available() -> bool:
    program = shutil.which("bwrap")
    return program is not None and _works(program)


@cache
def _works(_program: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        return run_limited(confined(["true"], [], Path(folder), Path(folder)), Path(folder)).succeeded


def confined(command: Sequence[str], readable: Sequence[Path], writable: Path, folder: Path) -> list[str]:
    """`command`, run in `folder` with no network and no files but the system's and those given."""
    mounts = [word for path in _SYSTEM_FOLDERS for word in ("--ro-bind-try", path, path)]
    below_root = [str(path) for path in readable if path != path.parent]
    mounts += [word for path in below_root for word in ("--ro-bind", path, path)]
    environment = {**ENVIRONMENT, "TMPDIR": str(writable)}
    return [
        str(shutil.which("bwrap")),
        *("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--clearenv"),
        *(word for pair in environment.items() for word in ("--setenv", *pair)),
        *("--proc", "/proc", "--dev", "/dev", *mounts, "--bind", str(writable), str(writable)),
        *("--chdir", str(folder), "--", *command),
    ]


def run_limited(command: Sequence[str], folder: Path, limits: Limits | None = None) -> Finished:
    limits = limits or LIMITS
    # The shell sets the limits in the child, which spares forking this large process.
    caps = {
        "t": _within(resource.RLIMIT_CPU, limits.cpu_seconds),
        "v": _within(resource.RLIMIT_AS, limits.memory_bytes) // 1024,
        "f": _within(resource.RLIMIT_FSIZE, limits.output_bytes) // 512,
        "c": 0,
    }
    script = "".join(f"ulimit -{flag} {value} 2>/dev/null; " for flag, value in caps.items()) + 'exec "$@"'
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            ["/bin/sh", "-c", script, "sh", *command],
            cwd=folder,
            env=ENVIRONMENT,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
        )
        try:
            status = _wait(process, limits.wall_seconds)
        finally:
            _end(process)
        log.seek(0)
        messages = log.read(MAX_MESSAGE_BYTES).decode(errors="replace")
    return Finished(status == 0, messages + _limit_note(status, messages, limits))


def _within(kind: int, wanted: int) -> int:
    current = resource.getrlimit(kind)[1]
    return wanted if current == resource.RLIM_INFINITY else min(wanted, current)


def _wait(process: "subprocess.Popen[bytes]", seconds: int) -> int | None:
    """Popen.wait polls when it has a timeout, which would add up to 50 ms to every compile."""
    timer = threading.Timer(seconds, _end, [process])
    timer.daemon = True
    timer.start()
    try:
        process.communicate()
    finally:
        timer.cancel()
    return process.returncode


def _end(process: "subprocess.Popen[bytes]") -> None:
    if process.returncode is None:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
        process.kill()
        process.wait()


def _limit_note(status: int | None, messages: str, limits: Limits) -> str:
    symptoms = ("internal compiler error", "signal", "out of memory", "memory exhausted", "File too large")
    if status == 0 or (status == 1 and not any(symptom in messages for symptom in symptoms)):
        return ""
    return (
        f"\nerror: the compiler was stopped. Its limits are {limits.cpu_seconds} s of CPU time, "
        f"{limits.memory_bytes >> 20} MiB of memory and {limits.output_bytes >> 20} MiB of output.\n"
    )
