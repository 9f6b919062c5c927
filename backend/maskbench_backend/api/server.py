"""Serves the app over HTTP."""

import socket
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from maskbench_core.errors import BadInputError, CannotRunError


def listen(host: str, port: int) -> socket.socket:
    """Bound before anything else starts, so that a taken port is one plain error."""
    try:
        addresses = socket.getaddrinfo(
            host.strip("[]"), port, type=socket.SOCK_STREAM, proto=socket.IPPROTO_TCP
        )
    except (OSError, UnicodeError):
        raise BadInputError(f"{host!r} is not a known host name or address", key="--host") from None
    family, kind, protocol, _, address = min(addresses, key=lambda found: found[0] != socket.AF_INET)
    # With its protocol named, or asyncio leaves Nagle's delay on.
    listener = socket.socket(family, kind, protocol)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen(1024)
    except OSError as error:
        listener.close()
        raise CannotRunError(
            f"cannot listen on {host}:{port}: {error.strerror}; choose another with --host or --port"
        ) from None
    return listener


def http_server(app: FastAPI, certificate: Path | None = None, key: Path | None = None) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_keep_alive=30,
        timeout_graceful_shutdown=3,
        ssl_certfile=certificate,
        ssl_keyfile=key,
    )
    try:
        config.load()
    except OSError as error:
        raise BadInputError(
            f"is not a usable certificate and key: {error}", key="--tls-certificate"
        ) from None
    return uvicorn.Server(config)
