"""The real engine, with a user beside it who edits files during one run and then undoes the edits."""

import json
import os
from contextlib import ExitStack
from pathlib import Path

from maskbench_worker.serving.pool import engine
from worker.tests.editing import edited

offer = engine.offer


def execute(*arguments, **options):
    order = Path(os.environ["EDIT_ORDER"])
    with ExitStack() as edits:
        if order.exists():
            for path, old, new in json.loads(order.read_text()):
                edits.enter_context(edited(Path(path), old, new))
            order.unlink()
        return engine.execute(*arguments, **options)
