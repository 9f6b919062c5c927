"""Starts a program so that it can open only the files that it is given.

bubblewrap comes first, because it also hides the names of other files, and all of the network. Landlock
serves where bubblewrap is missing or may not make namespaces.
"""

import os
import shutil
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from maskbench_worker.build import landlock
from maskbench_worker.build.toolchain import ask
from maskbench_worker.failure import MachineError

Mechanism = Literal["bubblewrap", "landlock"]
Process = subprocess.Popen[bytes]

#: What any program needs in order to start. The rest of /usr may hold people's projects and data.
_SYSTEM = ("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache")
#: Links, some of which lead from Debian's GCC to its headers. Landlock judges only where a link ends.
_ALTERNATIVES = Path("/etc/alternatives")


@dataclass(frozen=True)
class View:
    """What a confined program sees besides the system's programs and libraries."""

    readable: Sequence[Path]
    writable: Path


def mechanism() -> Mechanism | None:
    """None where this machine cannot confine a program."""
    if bubblewrap():
        return "bubblewrap"
    return "landlock" if landlock.version() else None


def bubblewrap() -> str | None:
    """The program, if it works here."""
    return _bubblewrap(os.environ.get("PATH"))


@cache
def _bubblewrap(search_path: str | None) -> str | None:
    if (program := shutil.which("bwrap", path=search_path)) is None:
        return None
    # A container's filter of system calls may kill it, rather than refuse.
    with suppress(MachineError):
        if ask(program, *isolation([]), "/bin/sh", "-c", ":") is not None:
            return program
    return None


def isolation(readable: Sequence[Path]) -> list[str]:
    named = [*map(Path, _SYSTEM), _ALTERNATIVES, *readable]
    # A program uses the path that it was told, and that may lead through links.
    paths = {Path(spelling(path)) for path in named for spelling in (os.path.abspath, os.path.realpath)}
    outermost = sorted(str(path) for path in paths if paths.isdisjoint(path.parents))
    return [
        *("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
        *(word for path in outermost for word in ("--ro-bind-try", path, path)),
        *("--dev-bind", os.devnull, os.devnull),
    ]


def start_confined(
    start: Callable[[Sequence[str]], Process], command: Sequence[str], folder: Path, view: View
) -> Process:
    """`start` makes a process in `folder` of a command, with an environment that holds no secret."""
    if program := bubblewrap():
        # Zig finds itself by this link, which is all that any of the tools needs of /proc.
        itself = ("--symlink", command[0], "/proc/self/exe")
        mounts = [*isolation(view.readable), "--bind", str(view.writable), str(view.writable)]
        return start([program, *mounts, *itself, "--chdir", str(folder), "--", *command])

    def restrict_and_start() -> Process:
        landlock.restrict_this_thread(
            [*map(Path, _SYSTEM), *view.readable], [view.writable, Path(os.devnull)]
        )
        return start(command)

    # A thread of its own takes the restriction, which spares forking this large process.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(restrict_and_start).result()
