"""Where the product's own files live."""

import os
from pathlib import Path
from typing import NamedTuple

_PACKAGE = Path(__file__).resolve().parent
_firmware_in_use: Path | None = None


class Stamp(NamedTuple):
    changed_ns: int
    modified_ns: int
    size: int
    inode: int


def stamp(path: str | Path) -> Stamp | None:
    """Changes with every write, also one that puts back the old bytes and times. None for a missing file."""
    try:
        status = os.stat(path)  # noqa: PTH116  # This runs hundreds of times a run, and Path is slower.
    except (OSError, ValueError):
        return None
    return Stamp(status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino)


def resource_root() -> Path:
    """The checkout when running from one, so that edits count at once; else the wheel's copy."""
    checkout = _PACKAGE.parents[1]
    if (checkout / "pyproject.toml").is_file() and (checkout / "firmware").is_dir():
        return checkout
    return _PACKAGE / "resources"


def firmware_dir() -> Path:
    return _firmware_in_use or resource_root() / "firmware"


def use_firmware(folder: Path) -> None:
    """Makes `folder` the firmware of this process."""
    global _firmware_in_use
    _firmware_in_use = folder


def bench_configs_dir() -> Path:
    return resource_root() / "bench_configs"


def dashboard_dir() -> Path:
    return resource_root() / "frontend" / "dist"
