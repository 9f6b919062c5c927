"""One process at a time on a probe. The system ends the lease with the process, however that ends."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from maskbench_core.chips.boards import BoardError

#: Outlasts another process's look at the board, though not its run.
_WAIT_SECONDS = 2


def file_name(probe_id: str) -> str:
    return hashlib.sha256(probe_id.lower().encode()).hexdigest()[:24]


@contextmanager
def leased(probe_id: str) -> Iterator[None]:
    # Not the data folder or TMPDIR, which differ between the users and workers that share a probe.
    folder = Path(os.environ.get("MASKBENCH_LOCK_DIR", "/tmp"))
    lock = FileLock(folder / f"maskbench-probe-{file_name(probe_id)}.lock", mode=0o666)
    try:
        lock.acquire(timeout=_WAIT_SECONDS)
    except Timeout:
        raise BoardError(
            f"the probe {probe_id} is busy: another maskbench process is using it", "busy"
        ) from None
    try:
        yield
    finally:
        lock.release()
