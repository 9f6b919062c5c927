"""Joins the backend and the worker, which do not know each other. Imports are late, for a quick start."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from maskbench_core.errors import CannotRunError

if TYPE_CHECKING:
    from maskbench_backend.services.context import Service
    from maskbench_core.analyses.profiling import Listing, RunProfile
    from maskbench_core.records.specs import RunSpec
    from maskbench_core.sweeps.library import LibraryOptions

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _annotate(elf: bytes, profile: "RunProfile") -> "Listing":
    from maskbench_worker.image.listing import annotate

    return annotate(elf, profile)


def _export_library(spec: "RunSpec", options: "LibraryOptions") -> dict[str, bytes]:
    from maskbench_worker.library.package import export_library

    return export_library(spec, options)


@contextmanager
def open_service(**settings: Any) -> Iterator["Service"]:
    """The store that the environment names, with these settings in place of its own."""
    from sqlalchemy.exc import OperationalError

    from maskbench_backend.services.context import Service
    from maskbench_backend.settings import Settings
    from maskbench_backend.store.database import Database
    from maskbench_worker.fingerprint import fingerprint

    chosen = Settings.from_environment(**settings)
    database = Database.open(chosen.database_url)
    try:
        yield Service(database, chosen, fingerprint, _annotate, _export_library)
    except OperationalError as error:
        reason = str(error.orig).partition("\n")[0]
        raise CannotRunError(f"the database {database.label} failed: {reason}") from None
    finally:
        database.close()


@contextmanager
def stop_requests() -> Iterator[Callable[[], bool]]:
    """Turns Ctrl-C, SIGTERM and a closed terminal into a question, so that none cuts a transaction short."""
    received: list[int] = []
    previous = {}
    if threading.current_thread() is threading.main_thread():
        for number in _STOP_SIGNALS:
            under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
            if not under_nohup:
                previous[number] = signal.signal(number, lambda caught, _: received.append(caught))
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def log_to_standard_error() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    for package in ("maskbench", "maskbench_backend", "maskbench_worker"):
        logging.getLogger(package).setLevel(logging.INFO)
