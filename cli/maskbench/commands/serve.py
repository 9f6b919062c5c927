"""`maskbench serve`."""

import logging
import shlex
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from maskbench.commands.run import Probes
from maskbench.wiring import log_to_standard_error, open_service, stop_requests

if TYPE_CHECKING:
    from maskbench_backend.store.database import Database

_log = logging.getLogger(__name__)


def _show_way_in(database: "Database", url: str) -> None:
    from maskbench_backend.services.tokens import keep_own_token
    from maskbench_host.folders import OWN_TOKEN_NAME, home_dir

    secret = keep_own_token(database, file := home_dir() / OWN_TOKEN_NAME)
    typer.echo("This system does not tell which account a connection is from, so yours needs a token too.")
    # Others may be able to read a log.
    if sys.stdout.isatty():
        typer.echo(f"For the dashboard, open {url}/#token={secret}")
    typer.echo(f"For commands: export MASKBENCH_TOKEN=$(cat {shlex.quote(str(file))})")


def serve(
    host: Annotated[str, typer.Option(help="Any address but loopback makes tokens necessary.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    workers: Annotated[
        int | None,
        typer.Option(
            min=0, max=1024, help="Runs at once on this machine. Default: one a core, or 0 with a broker."
        ),
    ] = None,
    require_token: Annotated[
        bool, typer.Option("--require-token", help="Ask your own account for a token too, as behind a proxy.")
    ] = False,
    allow_unsandboxed: Annotated[
        bool,
        typer.Option("--allow-unsandboxed", help="Compile users' code even where it cannot be confined."),
    ] = False,
    tls_certificate: Annotated[Path | None, typer.Option(help="Serve HTTPS with this PEM file.")] = None,
    tls_key: Annotated[
        Path | None, typer.Option(help="The certificate's key, if in a file of its own.")
    ] = None,
    probes: Probes = None,
) -> None:
    """Serve the API, the dashboard and local workers."""
    from maskbench_backend.api.app import create_app
    from maskbench_backend.api.peers import recognises_own_account
    from maskbench_backend.api.server import http_server, listen
    from maskbench_backend.services.keeper import Keeper
    from maskbench_backend.services.leases import RunQueue
    from maskbench_backend.services.tokens import adopt_worker_token, list_tokens
    from maskbench_backend.tracking.watcher import Watcher
    from maskbench_core.chips.boards import probe_choices
    from maskbench_core.records.messages import is_loopback
    from maskbench_host.cores import usable_cores
    from maskbench_worker.serving.pool.board_pool import board_pools
    from maskbench_worker.serving.pool.executor import Executor
    from maskbench_worker.serving.pool.pool import Pool

    choices = probe_choices(probes)
    log_to_standard_error()
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        address, port = listener.getsockname()[:2]
        flags = {
            "require_token": require_token or not is_loopback(address),
            "allow_unsandboxed": allow_unsandboxed,
        }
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
