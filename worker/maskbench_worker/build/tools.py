"""Runs a toolchain's programs, and decides whether a failure is the code's or the machine's.

Code can make a compiler print anything, so no message alone decides. A failure is the code's only if
no outsider killed the tool, it happens twice, and a program that is known to be sound still builds.
"""

import errno
import mmap
import os
import re
import resource
import shlex
import signal
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from maskbench_worker.build import limits
from maskbench_worker.build.limits import Finished, run_limited
from maskbench_worker.build.sandbox import View
from maskbench_worker.build.toolchain import Toolchain, available_toolchains
from maskbench_worker.failure import WORKING_ROOM_BYTES, MachineError, RunFailedError, require_room

#: Code can bring these about, as by nesting that overflows the compiler's stack.
_CRASHES = (signal.SIGSEGV, signal.SIGILL, signal.SIGTRAP, signal.SIGABRT, signal.SIGFPE)
_DISK_IS_FULL = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))
_MEMORY_IS_FULL = ("out of memory", "memory exhausted", "bad_alloc", os.strerror(errno.ENOMEM))
_STOPPED = ("internal compiler error", os.strerror(errno.EFBIG), *_MEMORY_IS_FULL)
_SOUND_PROGRAM = "#include <stddef.h>\n#include <stdint.h>\nuint32_t _start(size_t size) { return size; }\n"
_COMPILER_ERROR = re.compile(r"(?i)\berror\b|undefined|multiple definition")
#: GNU ld does not call its errors so, and lld gives their places on lines of their own.
_LINKER_NOISE = re.compile(r"ld(\.lld)?: (warning|NOTE):|>>> {2,}")


class BuildFailedError(RunFailedError):
    def __init__(self, cause: str, log: str) -> None:
        super().__init__("build_failed", cause)
        self.log = log


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """In a pool it lies in the folder of the run's process, which is removed even if that is killed."""
    with tempfile.TemporaryDirectory(prefix="maskbench-") as folder:
        yield Path(folder).resolve()


def _cause(messages: str, is_link: bool) -> str:
    lines = [line.strip() for line in messages.splitlines() if line.strip()]
    if is_link:
        short = (re.sub(r"^/.*?/(?:[\w-]+-)?ld: ", "ld: ", line) for line in lines)
        errors = [line for line in short if not _LINKER_NOISE.match(line)]
    else:
        errors = [line for line in lines if _COMPILER_ERROR.search(line)]
    return "\n".join((errors or lines)[:5])[:2000] or "the compiler failed"


class Tools:
    """Each call gives its log, or raises BuildFailedError or MachineError."""

    def __init__(self, toolchain: Toolchain, scratch: Path, visible: Sequence[Path] | None) -> None:
        """Confined to the toolchain, `scratch` and `visible`, unless that is None."""
        self._toolchain = toolchain
        self._scratch = scratch
        self._view = None if visible is None else View([*toolchain.files, *visible], scratch)

    def compile(self, arguments: Sequence[str], folder: Path, output: str) -> str:
        """`output` is a name in the scratch folder."""
        command = [*self._toolchain.compiler, *arguments]
        return self._run(command, self._compiling(folder, output), folder, is_link=False)

    def link(self, arguments: Sequence[str], optimised_with: Sequence[str] | None = None) -> str:
        """In the scratch folder. `optimised_with` are the compiler's flags, for link-time optimisation."""
        return self._run(self._linking(arguments, optimised_with), [], self._scratch, is_link=True)

    def run(self, command: list[str]) -> str:
        """Any other command of the toolchain, in the scratch folder."""
        return self._run(command, [], self._scratch, is_link=False)

    def _compiling(self, folder: Path, output: str) -> list[str]:
        return [
            *self._toolchain.reporting,
            f"-fdebug-prefix-map={folder}=.",
            "-o",
            str(self._scratch / output),
        ]

    def _linking(self, arguments: Sequence[str], optimised_with: Sequence[str] | None = None) -> list[str]:
        whole = [*arguments, "-(", *self._toolchain.libraries, "-)"]
        if optimised_with is None:
            return [*self._toolchain.linker, *whole]
        return self._toolchain.optimising_linker(whole, optimised_with)

    def _run(self, command: list[str], unlogged: list[str], folder: Path, is_link: bool) -> str:
        name = Path(command[0]).name
        for _ in range(2):
            finished = run_limited([*command, *unlogged], folder, self._scratch, self._view)
            if finished.succeeded or self._broke_a_limit(name, finished):
                break
        # GCC gives its assembler's input a random name.
        messages = re.sub(
            rf"{re.escape(str(self._scratch))}/cc\w+\.s\b", "{standard input}", finished.messages
        )
        messages = re.sub(r"(?m)(^|\s)\./", r"\1", messages) + _limit_note(finished)
        log = f"$ {shlex.join([name, *command[1:]])}\n{messages}"
        if finished.succeeded:
            return log
        self.build_a_sound_program()
        raise BuildFailedError(_cause(messages, is_link), log)

    def _broke_a_limit(self, name: str, failed: Finished) -> bool:
        """Whether a limit of ours stopped the tool. Raises MachineError if the machine did."""
        stated = limits.LIMITS
        if any(symptom in failed.messages for symptom in _DISK_IS_FULL):
            require_room(self._scratch, stated.output_bytes)
        if any(symptom in failed.messages for symptom in _MEMORY_IS_FULL):
            _require_memory(name, stated.memory_bytes)
        if failed.killed_by is None or failed.killed_by in _CRASHES:
            return False
        ours: dict[int, tuple[int, int]] = {
            signal.SIGXCPU: (resource.RLIMIT_CPU, stated.cpu_seconds),
            signal.SIGXFSZ: (resource.RLIMIT_FSIZE, stated.output_bytes),
        }
        if (limit := ours.get(failed.killed_by)) and limits.allowed(*limit) == limit[1]:
            return True
        if failed.killed_by == signal.SIGBUS:
            # So ends a tool that has mapped its output into memory, if the disk is full.
            require_room(self._scratch, stated.output_bytes)
        raise MachineError.killed(name, failed.killed_by)

    def build_a_sound_program(self) -> None:
        scratch = self._scratch
        (scratch / "sound.c").write_text(_SOUND_PROGRAM)
        compiling = ["-ffreestanding", "-c", "sound.c", *self._compiling(scratch, "sound.o")]
        for command in (
            [*self._toolchain.compiler, *compiling],
            self._linking(["sound.o", "-o", "sound.elf"]),
        ):
            if not (finished := run_limited(command, scratch, scratch, self._view)).succeeded:
                cause = _cause(finished.messages, is_link=False).replace("\n", "; ")
                raise MachineError(f"{self._toolchain.name} cannot build anything on this machine: {cause}")


def check_machine() -> None:
    """Raises MachineError if no run could succeed here. One toolchain that works is enough."""
    failures = []
    with scratch_folder() as scratch:
        require_room(scratch, WORKING_ROOM_BYTES)
        for toolchain in available_toolchains().values():
            try:
                return Tools(toolchain, scratch, None).build_a_sound_program()
            except MachineError as error:
                failures.append(str(error))
    raise MachineError("; ".join(failures) or "it has no toolchain")


def _require_memory(name: str, size: int) -> None:
    try:
        if limits.allowed(resource.RLIMIT_AS, size) < size:
            raise OSError(errno.ENOMEM, os.strerror(errno.ENOMEM))
        mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE).close()
    except OSError:
        raise MachineError(
            f"{name} ran out of memory, and this machine cannot give it the {size >> 20} MiB that it may use"
        ) from None


def _limit_note(finished: Finished) -> str:
    if finished.succeeded or not (finished.killed_by or any(each in finished.messages for each in _STOPPED)):
        return ""
    stated = limits.LIMITS
    return (
        f"\nerror: the compiler was stopped. Its limits are {stated.cpu_seconds} s of CPU time, "
        f"{stated.memory_bytes >> 20} MiB of memory and {stated.output_bytes >> 20} MiB of output.\n"
    )
