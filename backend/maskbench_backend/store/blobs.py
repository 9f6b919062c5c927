"""Files, stored once each under their SHA-256, compressed."""

import hashlib
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, select

from maskbench_backend.errors import NotFoundError
from maskbench_backend.store.database import insert_new
from maskbench_backend.store.tables import blobs


class Packed(NamedTuple):
    sha256: str
    size: int
    deflated: bytes


def pack(data: bytes) -> Packed:
    """Slow enough to belong outside a transaction."""
    return Packed(hashlib.sha256(data).hexdigest(), len(data), zlib.compress(data, 3))


def put(connection: Connection, packed: Iterable[Packed]) -> None:
    # In one order, so that two writers of the same files cannot deadlock.
    if rows := [blob._asdict() for blob in sorted(packed)]:
        connection.execute(insert_new(connection, blobs), rows)


def get(connection: Connection, sha256: str) -> bytes:
    deflated = connection.scalar(select(blobs.c.deflated).where(blobs.c.sha256 == sha256))
    if deflated is None:
        raise NotFoundError(f"there is no file {sha256}")
    return zlib.decompress(deflated)
