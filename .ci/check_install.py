"""Installs the committed tree from a wheel and from a git URL, and uses each outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

CHECKOUT = Path(__file__).resolve().parents[1]
TOOLS = Path(sys.executable).parent


def run(*command: str | Path, cwd: Path) -> str:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MASKBENCH_")}
    environment["MASKBENCH_HOME"] = str(cwd / "home")
    return subprocess.run(
        command, cwd=cwd, env=environment, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def from_wheel(folder: Path) -> Path:
    """By way of the source distribution, as an index would serve it."""
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder / "dist", CHECKOUT, cwd=folder)
    (wheel,) = (folder / "dist").glob("*.whl")
    return install(folder, str(wheel))


def from_git(folder: Path) -> Path:
    return install(folder, f"git+{CHECKOUT.as_uri()}")


def install(folder: Path, requirement: str) -> Path:
    """Only what the package itself asks for, at the locked versions."""
    uv, python = TOOLS / "uv", folder / "venv" / "bin" / "python"
    run(uv, "venv", "--quiet", "--python", sys.executable, folder / "venv", cwd=folder)
    locked = ("--constraint", CHECKOUT / "requirements.lock")
    run(
        uv,
        "pip",
        "install",
        "--quiet",
        "--system-certs",
        "--python",
        python,
        *locked,
        requirement,
        cwd=folder,
    )
    return python.with_name("maskbench")


@contextmanager
def serving(maskbench: Path, folder: Path) -> Iterator[str]:
    environment = os.environ | {"MASKBENCH_HOME": str(folder / "home")}
    command = [str(maskbench), "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            announced = re.search(r"http://\S+", server.stdout.readline() if server.stdout else "")
            if announced is None:
                sys.exit("the server did not start")
            yield announced[0]
        finally:
            server.terminate()


def use(maskbench: Path, folder: Path) -> None:
    sweep = ("run", "quick-tour", "--shares", "2", "--toolchain", "gcc,clang", "--json")
    results = json.loads(run(maskbench, *sweep, cwd=folder))
    if not results or not all(result["cycles"] for result in results):
        sys.exit(f"the sweep gave no numbers: {results}")
    if list((folder / "home").rglob("libmaskbench-*")):
        sys.exit("the package came without its native core, and had to build it")
    refusal = subprocess.run(
        [maskbench, "run", "a2b", "--target", "rtl"], cwd=folder, capture_output=True, text=True, check=False
    )
    if refusal.returncode != 3 or "[rtl]" not in refusal.stderr:
        sys.exit(f"without its extra, the rtl target did not say how to install it: {refusal.stderr}")
    with serving(maskbench, folder) as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{url}/jobs/{results[0]['job_id']}")
        expect(page.get_by_text(f"{results[0]['cycles']:,}").first).to_be_visible(timeout=60_000)
    print(f"{folder.name}: {len(results)} runs, shown in the dashboard")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as threads:
        installs = {}
        for way in (from_wheel, from_git):
            (folder := Path(scratch) / way.__name__).mkdir()
            installs[folder] = threads.submit(way, folder)
        for folder, installed in installs.items():
            use(installed.result(), folder)


if __name__ == "__main__":
    main()
