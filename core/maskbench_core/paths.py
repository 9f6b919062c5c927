"""Where the product's own files and the user's data live."""

import os
from pathlib import Path

from platformdirs import user_data_path

_PACKAGE = Path(__file__).resolve().parent


def resource_root() -> Path:
    """The checkout when running from one, so that edits count at once; else the wheel's copy."""
    checkout = _PACKAGE.parents[1]
    if (checkout / "pyproject.toml").is_file() and (checkout / "firmware").is_dir():
        return checkout
    return _PACKAGE / "resources"


def firmware_dir() -> Path:
    return resource_root() / "firmware"


def bench_configs_dir() -> Path:
    return resource_root() / "bench_configs"


def dashboard_dir() -> Path:
    return resource_root() / "frontend" / "dist"


def home_dir() -> Path:
    """The data folder: database, artifacts and caches."""
    named = os.environ.get("MASKBENCH_HOME")
    return Path(named).expanduser().resolve() if named else user_data_path("maskbench")


def cache_dir() -> Path:
    """Everything here can be rebuilt."""
    named = os.environ.get("MASKBENCH_CACHE")
    return Path(named).expanduser().resolve() if named else home_dir() / "cache"
