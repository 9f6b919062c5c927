"""What the import contracts of pyproject.toml cannot see, and that they see the rest."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

from maskbench_core.resources import resource_root

ROOT = resource_root()
LAYERS = ("core", "host", "worker", "backend", "cli")
#: Of `os` and `pathlib`, which core needs for reading.
EFFECTS = (
    "mkdir",
    "makedirs",
    "write_",
    "touch",
    "unlink",
    "chmod",
    "system",
    "popen",
    "spawn",
    "fork",
    "execv",
)
PLANTED = {
    "core/maskbench_core/reading/flags.py": ("import maskbench_core.sweeps.config", "The packages of core"),
    "core/maskbench_core/chips/boards.py": ("import subprocess", "Core runs no program"),
    "worker/maskbench_worker/build/plan.py": ("import maskbench_worker.execute", "The packages of worker"),
    "worker/maskbench_worker/run.py": ("import maskbench_core.verdicts.rules", "The worker uses nothing"),
    "host/maskbench_host/privacy.py": ("import maskbench_host.folders", "No import cycle"),
    "host/maskbench_host/cores.py": ("import maskbench_backend.models", "Imports run one way"),
}


def effects_in(source):
    calls = (node.func for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    return [each.attr for each in calls if isinstance(each, ast.Attribute) and each.attr.startswith(EFFECTS)]


def test_core_writes_nothing_and_starts_nothing():
    assert effects_in("path.parent.mkdir(); os.system('git')") == ["mkdir", "system"]
    modules = list((ROOT / "core/maskbench_core").rglob("*.py"))
    assert modules
    assert {path: found for path in modules if (found := effects_in(path.read_text()))} == {}


def copy_of_the_code(folder):
    for layer in LAYERS:
        shutil.copytree(ROOT / layer, folder / layer, ignore=shutil.ignore_patterns("tests", "*.so", "*.pyc"))
    shutil.copy(ROOT / "pyproject.toml", folder)
    return {**os.environ, "PYTHONPATH": os.pathsep.join(str(folder / layer) for layer in LAYERS)}


def append(path, line):
    path.write_text(f"{path.read_text()}{line}\n")


def test_each_contract_catches_a_planted_import(tmp_path):
    environment = copy_of_the_code(tmp_path) | {"COLUMNS": "300"}
    for name, (line, _) in PLANTED.items():
        append(tmp_path / name, line)
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    broken = [line for line in done.stdout.splitlines() if line.endswith("BROKEN")]
    assert [name for _, name in PLANTED.values() if not any(line.startswith(name) for line in broken)] == []


def test_only_what_decides_a_result_is_in_the_fingerprint(tmp_path):
    environment = copy_of_the_code(tmp_path)
    (tmp_path / "firmware").mkdir()
    command = [sys.executable, "-c", "from maskbench_worker.fingerprint import *; print(fingerprint())"]
    before = subprocess.check_output(command, env=environment)
    append(tmp_path / "backend/maskbench_backend/repositories/git.py", "# edited")
    append(tmp_path / "core/maskbench_core/verdicts/rules.py", "# edited")
    append(tmp_path / "host/maskbench_host/broker.py", "# edited")
    assert subprocess.check_output(command, env=environment) == before
    append(tmp_path / "core/maskbench_core/workloads/sharings.py", "# edited")
    assert subprocess.check_output(command, env=environment) != before
