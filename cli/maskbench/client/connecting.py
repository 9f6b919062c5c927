"""Chooses between a server and the local store."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from maskbench.client.protocol import ClientProtocol


@contextmanager
def connected(server: str | None) -> Iterator["ClientProtocol"]:
    """Loads SQLAlchemy or httpx, which are both slow to import, and never the other."""
    if server is None:
        from maskbench.client.local import LocalClient
        from maskbench.wiring import open_service

        with open_service() as service:
            yield LocalClient(service)
    else:
        from maskbench.client.http import Client

        with Client(server) as client:
            yield client
