import pytest

from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_worker.execute import execute

F407 = "virtual:stm32f407"


@pytest.fixture(scope="session")
def on_board():
    """The one result of a bench, by default on a virtual F407. `body` is that of a function of the user's."""

    def run(probe=F407, *, body=None, files=None, catalogue=None, **bench):
        files = dict(files or {})
        if body is not None:
            files["f.c"] = f"#include <maskbench.h>\nint f(void) {{\n{body}\n}}\n"
            bench |= {"function": "f", "sources": "f.c"}
        elif "family" not in bench:
            bench |= {"family": "and", "variants": "isw"}
        bench = {"target": "board", "profile": "stm32f407", "shares": 2, "repeats": 2} | bench
        contents = {name: text.encode() for name, text in files.items()}
        sweep = expand(parse_config({"bench": bench, "files": contents}), catalogue)
        (spec,) = sweep.runs
        return execute(spec, sweep.blobs, probe=probe, catalogue=catalogue).result

    return run
