"""`maskbench serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from maskbench.options import Probes


def command(
    host: Annotated[str, Option(help="Any address but loopback makes tokens necessary.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    workers: Annotated[
        int | None,
        Option(
            min=0, max=1024, help="Runs at once on this machine. Default: one a core, or 0 with a broker."
        ),
    ] = None,
    require_token: Annotated[
        bool, Option("--require-token", help="Ask your own account for a token too, as behind a proxy.")
    ] = False,
    allow_unsandboxed: Annotated[
        bool, Option("--allow-unsandboxed", help="Compile users' code even where it cannot be confined.")
    ] = False,
    tls_certificate: Annotated[Path | None, Option(help="Serve HTTPS with this PEM file.")] = None,
    tls_key: Annotated[Path | None, Option(help="The certificate's key, if in a file of its own.")] = None,
    probes: Probes = None,
) -> None:
    from maskbench.serving import serve_until_stopped  # help should not wait for FastAPI and the store

    flags = {"require_token": require_token, "allow_unsandboxed": allow_unsandboxed}
    serve_until_stopped(host, port, workers, probes, flags, tls_certificate, tls_key)
