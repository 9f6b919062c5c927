"""Runs a build command where it sees only its scratch folder and the machine's tools, within limits.

It takes bubblewrap. Landlock would leave UDP, local sockets, and the modes and times of all files open.
"""

import hashlib
import os
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from maskbench_core.errors import CannotRunError
from maskbench_worker.build import sandbox
from maskbench_worker.build.scratch_copy import MOUNT
from maskbench_worker.build.toolchain import ENVIRONMENT, GCC, ask, available_toolchains
from maskbench_worker.failure import MachineError

TOOLS_VARIABLE = "MASKBENCH_BUILD_TOOLS"
MAX_MEMORY_BYTES = 4 << 30
MAX_WRITTEN_BYTES = 4 << 30
MAX_PROCESSES = 500
_KEPT_BYTES = 32 << 10
_POLL_SECONDS, _DISK_POLL_SECONDS = 0.2, 3
#: A build that gets less of the machine than one part in this many is given up, and blames nobody.
_PATIENCE = 10
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_SYSTEM = [
    Path(prefix, name)
    for prefix in ("/usr", "/usr/local")
    for name in ("bin", "include", "lib", "libexec", "share")
]
_LINKS = "/tmp/.tools"
_STARTED = ".started"


@dataclass(frozen=True)
class HostTools:
    """What a build may use of this machine."""

    readable: Sequence[Path]
    search_path: Sequence[str]
    #: Those of GCC, whose own folder may hold anything else too.
    programs: Sequence[Path]

    @classmethod
    def find(cls) -> "HostTools":
        named = [Path(each).expanduser() for each in os.environ.get(TOOLS_VARIABLE, "").split(":") if each]
        for folder in named:
            if not (folder.is_absolute() and folder.is_dir()):
                raise CannotRunError(f"{TOOLS_VARIABLE}: {folder} is not the absolute path of a folder")
        readable, programs = [*_SYSTEM, *named], []
        if gcc := available_toolchains().get("gcc"):
            programs = sorted(gcc.program.parent.glob(f"{GCC.removesuffix('gcc')}*"))
            parts = ("arm-none-eabi", "lib/gcc/arm-none-eabi", "libexec/gcc/arm-none-eabi")
            readable += [*gcc.files, *programs, *(gcc.program.parent.parent / each for each in parts)]
        folders = [str(each / "bin" if (each / "bin").is_dir() else each) for each in named]
        return cls(readable, [*folders, _LINKS, *_SYSTEM_PATH], programs)

    def which(self, name: str) -> str | None:
        linked = {each.name: str(each) for each in self.programs}.get(name)
        found = (linked if each == _LINKS else shutil.which(name, path=each) for each in self.search_path)
        return next(filter(None, found), None)

    def compilers(self) -> str | None:
        """With their versions. Which of them a build calls is its own business."""
        banners = {name: ask(path, "--version") for name in (GCC, "clang") if (path := self.which(name))}
        versions = {
            name: re.search(r"\d+\.\d+\.\d+", re.sub(r"\(.*\)", "", each or ""))
            for name, each in banners.items()
        }
        return ", ".join(f"{name} {found[0]}" for name, found in versions.items() if found) or None

    def identity(self) -> str:
        """Changes when a program is installed or replaced, or any file of the folders that were named."""
        paths = [*self.programs, *(each for folder in self.search_path for each in Path(folder).glob("*"))]
        paths += [
            each for folder in self.readable if folder not in _SYSTEM for each in _outside_the_system(folder)
        ]
        # Libraries and headers come and go with these.
        paths += [Path("/var/lib/dpkg/status"), *_SYSTEM]
        seen = []
        for path in sorted(paths):
            with suppress(OSError):
                seen.append((str(path), (status := path.stat()).st_size, status.st_mtime_ns))
        return hashlib.sha256(repr((self.search_path, seen)).encode()).hexdigest()


def _outside_the_system(folder: Path) -> list[Path]:
    is_of_the_system = any(folder.is_relative_to(each) for each in _SYSTEM)
    return [folder] if is_of_the_system else [folder, *folder.rglob("*")]


@dataclass(frozen=True)
class Ended:
    status: int
    output: str
    #: The limit that stopped it.
    broken_limit: str | None = None


def require_sandbox() -> str:
    if not (program := sandbox.bubblewrap()):
        raise CannotRunError(
            "a build command runs only under bubblewrap, which is missing here or may not make namespaces; "
            "install it (Debian: bubblewrap), and in a container or on Ubuntu 24.04 allow user namespaces. "
            "Or build the ELF yourself, and leave out `build`"
        )
    return program


def run_confined(command: str, scratch: Path, start: str, tools: HostTools, seconds: int) -> Ended:
    """The copy is in `scratch/copy`. Nothing that the command started outlives this call."""
    temporary = scratch / "tmp"
    (links := temporary / Path(_LINKS).name).mkdir(parents=True, exist_ok=True)
    for program in tools.programs:
        (links / program.name).symlink_to(program)
    mounts = [
        *("--bind", str(temporary), "/tmp", *sandbox.isolation(tools.readable)),
        *("--bind", str(scratch / "copy"), str(MOUNT), "--proc", "/proc", "--hostname", "maskbench"),
        *("--dev", "/dev", "--bind", str(temporary), "/dev/shm", "--remount-ro", "/dev", "--remount-ro", "/"),
    ]
    script = f': >/tmp/{_STARTED}; ulimit -c 0; exec /bin/sh -ec "$1"'
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            process = subprocess.Popen(
                [
                    require_sandbox(),
                    *mounts,
                    "--chdir",
                    str(MOUNT / start),
                    "/bin/sh",
                    "-c",
                    script,
                    "sh",
                    command,
                ],
                env=ENVIRONMENT | {"PATH": ":".join(tools.search_path), "HOME": "/tmp", "TZ": "UTC"},
                stdin=subprocess.DEVNULL,
                stdout=theirs.fileno(),
                stderr=theirs.fileno(),
            )
        try:
            output, limit = _watch(ours, _Meter(psutil.Process(process.pid), scratch, seconds))
        finally:
            _end(process)
    if not limit and process.returncode < 0:
        raise MachineError.killed("the build", -process.returncode)
    if output.startswith("bwrap: ") and not (temporary / _STARTED).exists():
        raise CannotRunError(f"this machine cannot confine a build command: {output.strip()}")
    return Ended(process.returncode, output, limit)


def _end(process: "subprocess.Popen[bytes]") -> None:
    """The end of the sandbox's first process is that of all the others."""
    if process.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children():
                child.kill()
        with suppress(subprocess.TimeoutExpired):
            process.wait(10)
        process.kill()
        process.wait()


class _Meter:
    """Counts CPU time and the time in which the build only sleeps, but not its waiting for the machine."""

    def __init__(self, sandbox_process: psutil.Process, scratch: Path, seconds: int) -> None:
        self.process = sandbox_process
        self._scratch, self._seconds = scratch, seconds
        self._asleep = self._elapsed = self._next_walk = 0.0
        self._looked_at = time.monotonic()

    def broken_limit(self) -> str | None:
        if (passed := time.monotonic() - self._looked_at) < _POLL_SECONDS:
            return None
        self._looked_at += passed
        # More than this, and the machine was suspended.
        self._elapsed += (passed := min(passed, 1))
        tree = []
        for each in self.process.children(recursive=True):
            with suppress(psutil.Error):
                tree.append((each.status(), sum(each.cpu_times()[:4]), each.memory_info().rss))
        self._asleep += passed * all(state not in ("running", "disk-sleep") for state, _, _ in tree)
        if self._asleep + sum(cpu for _, cpu, _ in tree) > self._seconds:
            return f"did not end within {self._seconds} s; mend it, or raise build_seconds if it is only slow"
        if len(tree) > MAX_PROCESSES:
            return f"had more than {MAX_PROCESSES} processes at once; run fewer, as with make -j4"
        if sum(memory for _, _, memory in tree) > MAX_MEMORY_BYTES:
            return f"took more than {MAX_MEMORY_BYTES >> 20} MiB of memory; run fewer jobs, as with make -j4"
        if self._elapsed > _PATIENCE * self._seconds + 60:
            raise MachineError("the build hardly got to run; the machine is frozen or overloaded")
        return self._wrote_too_much()

    def _wrote_too_much(self) -> str | None:
        if self._elapsed < self._next_walk:
            return None
        self._next_walk, size = self._elapsed + _DISK_POLL_SECONDS, 0
        for folder, _, names in os.walk(self._scratch):
            for name in names:
                with suppress(OSError):
                    size += Path(folder, name).lstat().st_blocks * 512
        return (
            f"filled more than {MAX_WRITTEN_BYTES >> 20} MiB of the disk"
            if size > MAX_WRITTEN_BYTES
            else None
        )


def _watch(output: socket.socket, meter: _Meter) -> tuple[str, str | None]:
    """The start and the end of what it prints. The sandbox holds the socket open until the command ends."""
    first = last = b""
    skipped, limit = False, None
    output.settimeout(_POLL_SECONDS)
    while not limit:
        with suppress(TimeoutError):
            if not (received := output.recv(_KEPT_BYTES)):
                break
            room = _KEPT_BYTES - len(first)
            first, last = first + received[:room], last + received[room:]
            skipped, last = skipped or len(last) > _KEPT_BYTES, last[-_KEPT_BYTES:]
        limit = meter.broken_limit()
    return (first + b"\n[...]\n" * skipped + last).decode(errors="replace"), limit
