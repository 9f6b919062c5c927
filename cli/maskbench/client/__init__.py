"""One protocol, answered by a server over HTTP or by the local store."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from maskbench.client.http import Client

__all__ = ["Client"]


def __getattr__(name: str) -> "type[Client]":
    if name != "Client":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from maskbench.client.http import Client  # a command without a server is spared httpx

    return Client
