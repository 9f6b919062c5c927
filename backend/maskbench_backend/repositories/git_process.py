"""Starts git on the one repository that it is told, and sees to it that git ends."""

import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from maskbench_core.errors import CannotRunError
from maskbench_core.reading.text import printable

#: Called a few times a second during a long wait. It raises to end the wait.
OnWait = Callable[[], None]
WAIT_SECONDS = 0.2

_LIMIT_SECONDS = 600
_SETTINGS = (f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false")
#: These name parts of another repository, as they do while a hook runs, or have git log its credentials.
NOT_INHERITED = re.compile(
    r"GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|(INDEX|GRAFT|SHALLOW)_FILE|(INTERNAL_SUPER_)?PREFIX|NAMESPACE"
    r"|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|CONFIG|DEFAULT_HASH|TRACE.*|CURL_VERBOSE)"
)
#: Runs its arguments, and kills its whole process group if its standard input closes first. The kernel
#: closes that pipe however we die, whereas a parent-death signal would reach git but not git's ssh.
_TETHER = """
exec 3<&0 </dev/null
{ read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 &
"$@" 3<&-
status=$?
{ kill -KILL $!; wait $!; } 2>/dev/null
exit $status
"""
_DIED = 128


class GitError(CannotRunError):
    """git failed, and this is what it said."""


class GitRefusalError(GitError):
    """git ended of its own accord. Any other GitError says nothing about the repository."""

    def __init__(self, command: str, status: int, said: str) -> None:
        message = printable(" ".join(said.split()).removeprefix("fatal: "))[:600]
        super().__init__(message or f"git {command} failed")
        self.said = said
        #: Status 1 is how git says no, and 128 how it gives up.
        self.is_fatal = status != 1


def run_git(git_dir: Path, *arguments: str, work_tree: Path | None = None, given: bytes = b"") -> bytes:
    """For the short commands that read a repository."""
    command = _command(work_tree or git_dir, f"--git-dir={git_dir}", *arguments)
    environment = _environment() | ({"GIT_WORK_TREE": str(work_tree)} if work_tree else {})
    return _run(arguments[0], command, environment, given)


def run_long_git(
    git_dir: Path,
    *arguments: str,
    on_wait: OnWait,
    settings: Mapping[str, str] | None = None,
    protocol: str = "none",
) -> bytes:
    """Neither git nor what it starts outlives this call or this process.

    `settings` travel in the environment, where other users cannot read them.
    """
    command = ["/bin/sh", "-c", _TETHER, "sh", *_command(git_dir, f"--git-dir={git_dir}", *arguments)]
    environment = _environment() | {"GIT_ALLOW_PROTOCOL": protocol}
    count = int(environment.get("GIT_CONFIG_COUNT") or 0)
    for key, value in (settings or {}).items():
        environment |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
        count += 1
    theirs, ours = os.pipe()
    try:
        return _run(arguments[0], command, environment | {"GIT_CONFIG_COUNT": str(count)}, theirs, on_wait)
    finally:
        os.close(theirs)
        os.close(ours)


def trusted_git_dir(folder: Path) -> Path | None:
    """The folder's own repository, if it has one.

    git checks the owner (safe.directory) only of a repository that it was not given with --git-dir. So this
    one read-only command is given the folder instead, and is barred from those above it.
    """
    environment = _environment() | {"GIT_CEILING_DIRECTORIES": str(folder.parent)}
    answer = _run("rev-parse", _command(folder, "rev-parse", "--absolute-git-dir"), environment, b"")
    git_dir, inner = Path(os.fsdecode(answer).removesuffix("\n")), folder / ".git"
    # The bar does not hold where the path has a colon.
    return git_dir if inner.is_file() or git_dir in (folder, inner.resolve()) else None


def _command(folder: Path, *arguments: str) -> list[str]:
    if (program := shutil.which("git")) is None:
        raise CannotRunError("git is not on PATH; install it")
    return [program, "-C", str(folder), *(word for each in _SETTINGS for word in ("-c", each)), *arguments]


def _environment() -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if not NOT_INHERITED.fullmatch(name)}
    environment |= {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
    return environment | {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_ASKPASS": ""}


def _run(
    name: str,
    command: Sequence[str],
    environment: Mapping[str, str],
    given: bytes | int,
    on_wait: OnWait = lambda: None,
) -> bytes:
    """`given` is the standard input, or its descriptor."""
    try:
        process = subprocess.Popen(
            command,
            stdin=given if isinstance(given, int) else subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            # Without a terminal, ssh fails where it would ask.
            start_new_session=True,
        )
    except OSError as error:
        raise GitError(f"git {name} could not start: {error.strerror}") from None
    with process:
        try:
            if isinstance(given, bytes):
                output, said = process.communicate(given, _LIMIT_SECONDS)
            else:
                output, said = _await(process, on_wait)
        except BaseException as error:
            _kill_group(process)
            if isinstance(error, subprocess.TimeoutExpired):
                raise GitError(f"git {name} took more than {_LIMIT_SECONDS} s") from None
            raise
    if not 0 <= process.returncode <= _DIED + 1:
        raise GitError(f"git {name} was killed by signal {abs(process.returncode) % _DIED}")
    if process.returncode:
        raise GitRefusalError(name, process.returncode, said.decode(errors="replace"))
    return output


def _await(process: "subprocess.Popen[bytes]", on_wait: OnWait) -> tuple[bytes, bytes]:
    deadline = time.monotonic() + _LIMIT_SECONDS
    while True:
        try:
            return process.communicate(timeout=WAIT_SECONDS)
        except subprocess.TimeoutExpired:
            if time.monotonic() > deadline:
                raise
        if process.poll() is not None:
            # The ssh of a git that was killed keeps the pipes open.
            _kill_group(process)
        on_wait()


def _kill_group(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
