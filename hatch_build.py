"""Puts the firmware, the native core and the built dashboard into the wheel, or fails loudly."""

import runpy
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

RESOURCES = "maskbench_core/resources"
NATIVE = "maskbench_worker/native"
_NOT_SHIPPED = shutil.ignore_patterns("tests", "e2e", "__pycache__", "node_modules", "dist")


class BundleHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="maskbench-wheel-")
        if version == "editable":  # which reads all of these from the checkout
            return
        root, scratch = Path(self.root), Path(self._scratch.name)
        for folder in ("firmware", "bench_configs", "frontend"):
            shutil.copytree(root / folder, scratch / folder, ignore=_NOT_SHIPPED)
        _build_dashboard(scratch / "frontend")
        native = runpy.run_path(str(root / "worker" / NATIVE / "build.py"))
        for folder in ("firmware", "bench_configs", "frontend/dist", "frontend/src/figures/palette.json"):
            build_data["force_include"][str(scratch / folder)] = f"{RESOURCES}/{folder}"
        for library in (native["EMULATOR"], *native["TRACERS"], native["PROVER"]):
            built = native["build_native"](scratch, library)
            build_data["force_include"][str(built)] = f"{NATIVE}/{built.name}"
        # The library needs no particular Python, only this platform.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data |= {"pure_python": False, "tag": f"py3-none-{platform}"}

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def _build_dashboard(frontend: Path) -> None:
    npm = shutil.which("npm")
    if npm is None:
        raise RuntimeError("building maskbench needs npm, from Node 20 or later, for its dashboard")
    subprocess.run([npm, "ci", "--no-audit", "--no-fund", "--prefer-offline"], cwd=frontend, check=True)
    subprocess.run([npm, "run", "build"], cwd=frontend, check=True)
    if not (frontend / "dist" / "index.html").is_file():
        raise RuntimeError("`npm run build` left no dist/index.html")
