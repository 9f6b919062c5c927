"""Builds an image with the project's own command, and tells the code's failures from the machine's."""

import errno
import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from maskbench_core.errors import CannotRunError
from maskbench_core.reading.checkouts import LAYOUT, Layout, notes_on_missing
from maskbench_core.reading.limits import MAX_FILE_BYTES
from maskbench_core.reading.trees import joined
from maskbench_core.records.specs import BuildCommand
from maskbench_worker import cache, installation
from maskbench_worker.build import scratch_copy
from maskbench_worker.build.command_sandbox import (
    TOOLS_VARIABLE,
    Ended,
    HostTools,
    require_sandbox,
    run_confined,
)
from maskbench_worker.build.toolchain import GCC
from maskbench_worker.build.tools import BuildFailedError, scratch_folder
from maskbench_worker.failure import WORKING_ROOM_BYTES, MachineError, require_room

_ERROR = re.compile(r"(?i)\berror\b|undefined|multiple definition|\*\*\*|No such file|not found|denied")
#: As the shell, make and env say it, of a name that is looked for on PATH.
_NOT_INSTALLED = re.compile(
    r"(?m): '?([\w.+-]+)'?: (?:not found|[Cc]ommand not found|No such file or directory)$"
)
_KILLED = re.compile(
    r"(?m)(?:^|\] )Killed$|Killed signal terminated|unable to execute command: Killed|Error 137$"
)
_NO_MEMORY = re.compile(rf"out of memory|memory exhausted|{os.strerror(errno.ENOMEM)}")
_NO_ROOM = re.compile(f"{os.strerror(errno.ENOSPC)}|{os.strerror(errno.EDQUOT)}")
_OF_THE_NETWORK = re.compile(r"(?i)resolve host|name resolution|network is unreachable|connection refused")
_SOUND_PROGRAM = f"echo 'int _start;' | {GCC} -nostdlib -xc - -o /tmp/sound.elf"


@dataclass(frozen=True)
class CommandBuild:
    build: BuildCommand
    #: From the folder that the command starts in.
    elf: str
    checkout: Mapping[str, bytes]
    tools: HostTools

    @property
    def _layout(self) -> Layout:
        return Layout.model_validate_json(self.checkout[LAYOUT])

    def image(self) -> tuple[bytes, str]:
        """With the log. It is kept under all that went in, and a failure is not kept."""
        require_sandbox()
        files = sorted((name, hashlib.sha256(each).digest()) for name, each in self.checkout.items())
        inputs = (
            self.build.command,
            self.elf,
            files,
            self.tools.identity(),
            installation.current().fingerprint,
        )
        entry = cache.Entry("builds", hashlib.sha256(repr(inputs).encode()).hexdigest()[:40])
        elf, log = entry.read_or_make(self._make)
        return elf, log.decode()

    def _make(self) -> cache.Parts:
        """A failure counts only if it happens twice."""
        return self._attempt(is_last=False) or self._attempt(is_last=True)

    def _attempt(self, is_last: bool) -> cache.Parts:
        layout = self._layout
        with scratch_folder() as scratch:
            top, path = scratch / "copy", joined(layout.start, self.elf)
            scratch_copy.unpack(layout, self.checkout, top, without=path)
            ended = run_confined(self.build.command, scratch, layout.start, self.tools, self.build.seconds)
            log = f"$ {self.build.command}\n{ended.output.rstrip()}\n"
            if ended.broken_limit:
                raise BuildFailedError(f"the build command {ended.broken_limit}{_last_lines(ended)}", log)
            self._blame_the_machine(ended, scratch)
            written = scratch_copy.locate(top, path)
            if not ended.status and written and written.is_file():
                if written.stat().st_size > MAX_FILE_BYTES:
                    raise BuildFailedError(
                        f"{self.elf} is larger than the limit of {MAX_FILE_BYTES:,} bytes", log
                    )
                return [written.read_bytes(), log.encode()]
            if not is_last:
                return []
            cause = self._why_failed(ended) if ended.status else self._why_no_elf(top)
        if missing := notes_on_missing(self.checkout):
            raise CannotRunError(f"{missing[0]}. Without it, {cause}")
        self._require_a_compiler()
        raise BuildFailedError(cause, log)

    def _blame_the_machine(self, ended: Ended, scratch: Path) -> None:
        """Also where the command went on. What it prints can cost it its verdict, but gain it none."""
        if _NO_ROOM.search(ended.output):
            raise MachineError(f"the build found the disk of {scratch.parent} full")
        if ended.status == 128 + 9 or _KILLED.search(ended.output):
            raise MachineError("a program of the build was killed, perhaps for want of memory")
        if not ended.status:
            return
        require_room(scratch, WORKING_ROOM_BYTES)
        if _NO_MEMORY.search(ended.output):
            raise MachineError("the build ran out of memory")
        if (
            ended.status == 127
            or "Error 127" in ended.output
            or re.search(r"\bCMAKE_\w+_COMPILER\b", ended.output)
        ):
            names = [*_NOT_INSTALLED.findall(ended.output), *[GCC] * (GCC in ended.output)]
            if absent := next((name for name in reversed(names) if not self.tools.which(name)), None):
                raise CannotRunError(
                    f"the build command needs the program {absent}, which it cannot find on this machine; "
                    f"install it in /usr/bin, or name its folder in {TOOLS_VARIABLE}"
                )

    def _require_a_compiler(self) -> None:
        if self.tools.which(GCC):
            with scratch_folder() as scratch:
                (scratch / "copy").mkdir()
                if (ended := run_confined(_SOUND_PROGRAM, scratch, ".", self.tools, 60)).status:
                    raise MachineError(f"{GCC} cannot build anything on this machine: {ended.output.strip()}")

    def _why_failed(self, ended: Ended) -> str:
        remedy = "it runs in a copy of the checkout, and sees no other file of yours"
        if _OF_THE_NETWORK.search(ended.output):
            remedy = "it has no network, so commit what it downloads, or make that a submodule"
        elif self._layout.ignores_files:
            remedy = "it runs in a fresh copy of the checkout, without .git and without what git ignores"
        return f"the build command ended with status {ended.status}{_last_lines(ended)}\n({remedy})"

    def _why_no_elf(self, top: Path) -> str:
        images = scratch_copy.images_in(top, top / self._layout.start)
        more = f" and {len(images) - 5} more" * (len(images) > 5)
        remedy = (
            f"set elf to one that is there: {', '.join(images[:5])}{more}"
            if images
            else "have it link one there"
        )
        return f"the build command succeeded, but wrote no {self.elf}; {remedy}"


def _last_lines(ended: Ended) -> str:
    lines = [line.strip()[:300] for line in ended.output.splitlines() if line.strip()]
    errors = [] if ended.broken_limit else list(filter(_ERROR.search, lines))[:5]
    shown = "\n".join(errors or lines[-3:]).replace(f"{scratch_copy.MOUNT}/", "")
    return shown and (f". It last printed: {shown}" if ended.broken_limit else f": {shown}")
