"""Where the user's data and the cache live."""

import os
from pathlib import Path

from platformdirs import user_data_path

from maskbench_core.errors import BadInputError
from maskbench_host.privacy import close_folder, make_private, make_private_folder

DATABASE_NAME = "maskbench.db"
#: What SQLite, and our lock, add to the name of a database.
DATABASE_SUFFIXES = ("", "-wal", "-shm", "-journal", ".lock")
OWN_TOKEN_NAME = "maskbench.token"
#: Every folder that is made in the cache. Beside them, files named maskbench-* may hold what is not private.
CACHE_PARTS = ("builds", "firmware", "images", "native", "repositories", "rtl")

_DEFAULT_CACHE_MB = 2000


def home_dir() -> Path:
    """The data folder: database, artifacts and caches. No other account can read what it holds."""
    named = os.environ.get("MASKBENCH_HOME")
    home = Path(named).expanduser().resolve() if named else user_data_path("maskbench")
    ours = (f"{DATABASE_NAME}*", OWN_TOKEN_NAME, "boards", "cache") if named else ("*",)
    if not close_folder(home, ours):
        for suffix in DATABASE_SUFFIXES:
            make_private(home / f"{DATABASE_NAME}{suffix}")
    return home


def cache_dir() -> Path:
    """Everything here can be rebuilt. No other account can read it, since much is made of users' code."""
    named = os.environ.get("MASKBENCH_CACHE")
    cache = Path(named).expanduser().resolve() if named else home_dir() / "cache"
    if not close_folder(cache, (*CACHE_PARTS, "maskbench-*")):
        for part in CACHE_PARTS:
            make_private_folder(cache / part)
    return cache


def cache_limit_bytes() -> int:
    """How much the cache may hold, apart from its clones of repositories."""
    typed = os.environ.get("MASKBENCH_CACHE_MB", "").strip() or str(_DEFAULT_CACHE_MB)
    if not (typed.isdecimal() and len(typed) < 10 and int(typed)):
        message = f"must be a whole number of megabytes from 1 to 999999999, not {typed[:40]!r}"
        raise BadInputError(message, key="MASKBENCH_CACHE_MB")
    return int(typed) * 1_000_000
