"""Commands are loaded only when they are asked for."""

import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from maskbench.main import COMMANDS, app

LOADED = """
import atexit, json, sys
from maskbench.main import main
atexit.register(lambda: print(json.dumps(list(sys.modules))))
main()
"""


@pytest.mark.parametrize("name", COMMANDS)
def test_every_listed_command_loads_with_its_help(name):
    shown = CliRunner().invoke(app, [name, "--help"], catch_exceptions=False)
    assert (shown.exit_code, COMMANDS[name] in " ".join(shown.stdout.split())) == (0, True)


@pytest.mark.parametrize(
    ("line", "needed", "spared"),
    [
        ("--help", "typer", ["pydantic", "maskbench.commands"]),
        ("run --help", "maskbench.commands.run", ["maskbench.selection", "maskbench.commands.leak"]),
        ("run a2b --dry-run", "maskbench.selection", ["maskbench.runners", "sqlalchemy", "httpx", "numpy"]),
        ("jobs list", "sqlalchemy", ["httpx", "fastapi", "numpy", "matplotlib"]),
        ("compare --help", "maskbench.runners", ["sqlalchemy", "httpx"]),
        ("track --help", "maskbench.runners", ["sqlalchemy", "httpx"]),
    ],
)
def test_a_command_waits_for_no_import_that_it_does_not_need(line, needed, spared):
    done = subprocess.run([sys.executable, "-c", LOADED, *line.split()], capture_output=True, check=True)
    loaded = json.loads(done.stdout.splitlines()[-1])
    assert [name for name in (needed, *spared) if name in loaded] == [needed]
