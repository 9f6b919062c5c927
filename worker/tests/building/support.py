"""Builds users' files beside a function that does nothing."""

import os

from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_worker.execute import execute

FUNCTION = "int f(void) { return 0; }\n"


def put_on_path(monkeypatch, path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    monkeypatch.setenv("PATH", f"{path.parent}{os.pathsep}{os.environ['PATH']}")


def outcome_of(files, toolchain="clang", **options):
    contents = {name: text.encode() for name, text in (files | {"f.c": FUNCTION}).items()}
    bench = {"function": "f", "sources": list(contents), "shares": 2, "toolchain": toolchain}
    sweep = expand(parse_config({"bench": bench, "files": contents}))
    return execute(sweep.runs[0], sweep.blobs, **options)
