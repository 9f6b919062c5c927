"""The real commands as background processes, for tests and benchmarks."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from backend.tests.servers import eventually

PROGRAMS = Path(sys.executable).parent


def is_gone(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


class Process:
    def __init__(self, command: Sequence[object], environment: Mapping[str, str], files: Path) -> None:
        self.stdout, self.stderr = files.with_suffix(".out"), files.with_suffix(".err")
        with self.stdout.open("wb") as stdout, self.stderr.open("wb") as stderr:
            self.popen = subprocess.Popen(
                [*map(str, command)],
                env=environment,
                cwd=files.parent,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )

    @property
    def log(self) -> str:
        return self.stdout.read_text() + self.stderr.read_text()

    def wait_for(self, pattern: str) -> re.Match[str]:
        eventually(lambda: self.popen.poll() is not None or re.search(pattern, self.log))
        if match := re.search(pattern, self.log):
            return match
        raise RuntimeError(f"{self.popen.args!r} ended:\n{self.log}")

    @property
    def url(self) -> str:
        """Of a server, once it listens."""
        return self.wait_for(r"serving on (\S+)\n")[1]

    def descendants(self) -> list[psutil.Process]:
        return psutil.Process(self.popen.pid).children(recursive=True)

    def executors(self) -> list[psutil.Process]:
        """The processes that execute its runs."""
        return [
            child for nursery in psutil.Process(self.popen.pid).children() for child in nursery.children()
        ]

    def kill(self) -> None:
        self.popen.kill()
        self.popen.wait()


class Lab:
    """Starts processes that share a data folder and settings, and kills what is left of them."""

    def __init__(self, folder: Path, **environment: str) -> None:
        self.folder = folder
        path = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"
        self.environment = {**os.environ, "PATH": path, "MASKBENCH_HOME": str(folder / "home"), **environment}
        self._started: list[Process] = []

    def launch(self, *command: object, **environment: str) -> Process:
        files = self.folder / f"process-{len(self._started)}"
        self._started.append(Process(command, self.environment | environment, files))
        return self._started[-1]

    def start(self, *arguments: object, **environment: str) -> Process:
        return self.launch("maskbench", *arguments, **environment)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._started:
            process.kill()
