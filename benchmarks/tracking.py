"""Comparing two commits, tracking a history, and loading a long one. Each starts with empty caches."""

import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import httpx

from benchmarks.report import figure
from maskbench_backend.repositories.git_process import run_git
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.catalogue.scaffold import new_variant

_COMMAND = (sys.executable, "-m", "maskbench")


def _history(folder: Path, commits: int, changes: int, shares: str) -> Path:
    """A variant of a2b. Evenly spaced commits make it slower, and the others change a text file."""
    files = new_variant("mine", load_catalogue(), "a2b", "bc22-bitsliced")
    config = files["maskbench.toml"].replace("# variants", "variants").replace("2-4", shares)
    source, call = files["adder_tree.c"], "    convert(slices, bits, bits, NSHARES);\n"
    stride = (commits - 1) // changes

    def changed(number: int) -> Mapping[str, str]:
        if number == 0:
            return files | {"maskbench.toml": config}
        if number % stride or number > stride * changes:
            return {"NOTES": str(number)}
        delay = '    __asm__ volatile("nop");\n' * 2 * (number // stride)
        return {"adder_tree.c": source.replace(call, call + delay)}

    (git_dir := folder / ".git").mkdir(parents=True)
    run_git(git_dir, "init", "--quiet", "--initial-branch=main", work_tree=folder)
    stream = "".join(_commit(number, changed(number).items()) for number in range(commits))
    run_git(git_dir, "fast-import", "--quiet", given=stream.encode())
    return folder


def _commit(number: int, files: Iterable[tuple[str, str]]) -> str:
    def data(text: str) -> str:
        return f"data {len(text.encode())}\n{text}\n"

    head = f"commit refs/heads/main\ncommitter Bench <> {1_700_000_000 + 600 * number} +0000\n"
    edits = "".join(f"M 100644 inline {name}\n{data(text)}" for name, text in files)
    return head + data(f"Make change number {number} to the library") + edits


def _environment(home: Path) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("MASKBENCH_")}
    return inherited | {"MASKBENCH_HOME": str(home)}


def _timed(repository: Path, *arguments: str) -> tuple[float, str, Any]:
    """The seconds, the CPU time in words, and the output of a command that must end with a finding."""
    command = [*_COMMAND, *arguments, "--repo", str(repository), "--workers", "2", "--json"]
    started, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    finished = subprocess.run(
        command, env=_environment(repository.with_suffix(".home")), capture_output=True, check=False
    )
    seconds, used = (
        time.perf_counter() - started,
        sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used,
    )
    if finished.returncode != 1 or not finished.stdout:
        raise RuntimeError(finished.stderr.decode())
    return seconds, f"{used:.1f} s of CPU", json.loads(finished.stdout)


def _tracked(folder: Path, commits: int, shares: str) -> tuple[float, str]:
    seconds, used, reports = _timed(_history(folder, commits, 10, shares), "track", "main")
    if (found := sum(report["verdict"] == "regression" for report in reports)) != 10:
        raise RuntimeError(f"{found} of the 10 planted regressions were found")
    return seconds, used


def _history_milliseconds(home: Path, commits: int) -> tuple[float, float]:
    """The medians for the whole history of one series, and for the health check."""
    command = [*_COMMAND, "serve", "--port", "0", "--workers", "0"]
    with subprocess.Popen(
        command, env=_environment(home), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        try:
            assert server.stdout
            url = re.findall(r"http://\S+", server.stdout.readline().decode())[0]
            with httpx.Client(base_url=f"{url}/api/v1", trust_env=False, timeout=60) as api:
                series = f"projects/{api.get('projects').json()[0]['id']}/series"
                history = f"{series}/{api.get(series).json()[0]['id']}"

                def milliseconds(path: str) -> float:
                    started = time.perf_counter()
                    reply = api.get(path).json()
                    elapsed = 1000 * (time.perf_counter() - started)
                    if path == history and len(reply["values"]) != commits:
                        raise RuntimeError("the history is incomplete")
                    return elapsed

                whole, least = (
                    statistics.median(map(milliseconds, [path] * 9)) for path in (history, "health")
                )
                return whole, least
        finally:
            server.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        pair = _history(folder / "pair", 2, 1, "2-4")
        for name, goal in (("cold", 10), ("both sides known", None)):
            seconds, used, _ = _timed(pair, "compare", "main~", "main")
            figure(
                f"Compare two commits of a2b at 2 to 4 shares, {name}",
                seconds,
                "s",
                at_most=goal,
                beside=used,
            )
        seconds, used = _tracked(folder / "short", 200, "2-4")
        figure("Track 200 commits, 10 of which change it, cold", seconds, "s", at_most=60, beside=used)
        seconds, used = _tracked(folder / "long", 10_000, "2")
        figure("Track 10,000 commits, at 2 shares", seconds, "s", beside=used)
        whole, least = _history_milliseconds(folder / "long.home", 10_000)
        figure(
            "Load their history over HTTP", whole, "ms", at_most=500, beside=f"health check {least:.1f} ms"
        )


if __name__ == "__main__":
    main()
