"""Puts the API, the keeper, the watcher and local workers together as one server."""

import logging
import shlex
import sys
from contextlib import ExitStack
from pathlib import Path

import typer

from maskbench.process import log_to_standard_error, stop_requests
from maskbench.wiring import open_service
from maskbench_backend.api.app import create_app
from maskbench_backend.api.peers import recognises_own_account
from maskbench_backend.api.server import http_server, listen
from maskbench_backend.services.keeper import Keeper
from maskbench_backend.services.leases import RunQueue
from maskbench_backend.services.tokens import adopt_worker_token, keep_own_token, list_tokens
from maskbench_backend.store.database import Database
from maskbench_backend.tracking.watcher import Watcher
from maskbench_core.chips.boards import probe_choices
from maskbench_core.records.messages import is_loopback
from maskbench_host.cores import usable_cores
from maskbench_host.folders import OWN_TOKEN_NAME, home_dir
from maskbench_worker.serving.pool.board_pool import board_pools
from maskbench_worker.serving.pool.executor import Executor
from maskbench_worker.serving.pool.pool import Pool

_log = logging.getLogger(__name__)


def _show_way_in(database: Database, url: str) -> None:
    secret = keep_own_token(database, file := home_dir() / OWN_TOKEN_NAME)
    typer.echo("This system does not tell which account a connection is from, so yours needs a token too.")
    # Others may be able to read a log.
    if sys.stdout.isatty():
        typer.echo(f"For the dashboard, open {url}/#token={secret}")
    typer.echo(f"For commands: export MASKBENCH_TOKEN=$(cat {shlex.quote(str(file))})")


def serve_until_stopped(
    host: str,
    port: int,
    workers: int | None,
    probes: list[str] | None,
    flags: dict[str, bool],
    tls_certificate: Path | None,
    tls_key: Path | None,
) -> None:
    """Those of `flags` that are set replace the environment's settings."""
    choices = probe_choices(probes)
    log_to_standard_error()
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        address, port = listener.getsockname()[:2]
        flags = flags | ({} if is_loopback(address) else {"require_token": True})
        service = stack.enter_context(
            open_service(**{name: True for name, is_set in flags.items() if is_set})
        )
        settings = service.settings
        if settings.worker_token:
            adopt_worker_token(service.database, settings.worker_token)
        server = http_server(create_app(service), tls_certificate, tls_key)
        # Uvicorn raises the signal that stopped it again, which must not skip the clean-up.
        should_stop = stack.enter_context(stop_requests())
        stack.enter_context(Keeper(service).running())

        slots = workers if workers is not None else 0 if settings.broker_url else usable_cores()
        if slots or choices:
            source, executor = RunQueue(service, local=True), stack.enter_context(Executor())
            pools = [Pool(source, executor, slots)] if slots else []
            for pool in (*pools, *board_pools(source, executor, choices)):
                source.announce(pool.presence())
                service.listeners.append(stack.enter_context(pool).wake)
            if settings.sandbox_required and not executor.offer().sandbox:
                _log.warning(
                    "neither bubblewrap nor Landlock works here, so this machine will not compile users' code"
                )
        stack.enter_context(Watcher(service).running())
        readers = [token for token in list_tokens(service.database) if "read" in token.scopes]
        if settings.require_token and all(token.revoked_at for token in readers):
            _log.warning("nobody can sign in yet: make a token with `maskbench token create NAME`")

        shown_host = f"[{address}]" if ":" in address else address
        url = f"{'https' if tls_certificate else 'http'}://{shown_host}:{port}"
        typer.echo(f"maskbench is serving on {url}")
        if not settings.require_token and not recognises_own_account(address):
            _show_way_in(service.database, url)
        _log.info("database: %s; local slots: %d", service.database.label, slots)
        if not should_stop():
            server.run([listener])
