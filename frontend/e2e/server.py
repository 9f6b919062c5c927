"""The real `maskbench serve` on a private port, for the browser tests and the benchmark."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Self

import httpx


class Server:
    def __init__(self, home: Path, *options: str) -> None:
        self._environment = {**os.environ, "MASKBENCH_HOME": str(home)}
        self._options = options
        self._log = home / "serve.log"
        self.url = ""

    def command(self, *arguments: str) -> str:
        """What another command prints, on the same data."""
        command = [sys.executable, "-m", "maskbench", *arguments]
        return subprocess.check_output(command, env=self._environment, text=True).strip()

    def start(self) -> None:
        """On the same port as before, if it ran before."""
        port = self.url.rpartition(":")[2] or "0"
        command = [sys.executable, "-m", "maskbench", "serve", "--port", port, *self._options]
        with self._log.open("a") as log:
            self._process = subprocess.Popen(
                command, env=self._environment, stdout=subprocess.PIPE, stderr=log, text=True
            )
        assert self._process.stdout
        announced = re.search(r"http://\S+", self._process.stdout.readline())
        if not announced:
            raise RuntimeError(self._log.read_text())
        self.url = announced[0]

    def stop(self) -> None:
        self._process.terminate()
        self._process.communicate()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def request(self, method: str, path: str, **options: Any) -> Any:
        reply = httpx.request(method, f"{self.url}/api/v1/{path}", timeout=120, trust_env=False, **options)
        return reply.raise_for_status().json()

    def results(self, job: int) -> list[dict[str, Any]]:
        """Waits for the job to end."""
        while self.request("GET", f"jobs/{job}")["finished_at"] is None:
            time.sleep(0.1)
        return list(self.request("GET", "results", params={"job": job})["items"])

    def run(self, **config: Any) -> list[dict[str, Any]]:
        return self.results(self.request("POST", "jobs", json=config)["id"])
