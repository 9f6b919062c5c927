"""What the topics share: how a figure is printed, and a timed `maskbench run`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil


def figure(
    name: str,
    value: float,
    unit: str,
    *,
    at_most: float | None = None,
    at_least: float | None = None,
    beside: str = "",
) -> None:
    """A missed goal is printed as such. It fails nothing, since timings depend on the machine."""
    goal = ""
    if at_most is not None:
        goal = f"goal at most {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        goal = f"goal at least {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    print(f"{name:<62}{value:>10,.2f} {unit:<6} {'; '.join(filter(None, (beside, goal)))}", flush=True)


@dataclass(frozen=True)
class TimedSweep:
    seconds: float
    #: The largest resident size of any one process of maskbench's own.
    peak_megabytes: float
    results: list[dict[str, Any]]


def timed_sweep(home: Path, *arguments: str, command: str = "run") -> TimedSweep:
    """Runs the real command on two workers, with its caches under `home`. Every run must succeed."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MASKBENCH_")}
    line = [sys.executable, "-m", "maskbench", command, *arguments, "--workers", "2", "--json"]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as messages:
        started = time.perf_counter()
        process = psutil.Popen(
            line, env=environment | {"MASKBENCH_HOME": str(home)}, stdout=output, stderr=messages
        )
        peak = 0
        while process.poll() is None:
            peak = max(peak, _largest_python_process(process))
            time.sleep(0.1)
        seconds = time.perf_counter() - started
        output.seek(0)
        messages.seek(0)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, line, stderr=messages.read())
        return TimedSweep(seconds, peak / 1e6, json.load(output))


def _largest_python_process(root: psutil.Process) -> int:
    try:
        family = [root, *root.children(recursive=True)]
        return max(int(each.memory_info().rss) for each in family if each.exe() == root.exe())
    except (psutil.Error, ValueError):
        return 0
