"""Exports the whole store to one file, and adds such a file to any store.

The file is gzipped JSON, one value to a line: a header, then for each table its columns and its rows,
then an end mark. It follows the schema, so a new table needs nothing here.
"""

import base64
import gzip
import json
import tempfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from sqlalchemy import Column, Connection, LargeBinary, Table, func, select, text
from sqlalchemy.exc import OperationalError, StatementError

from maskbench_backend.store.assessments import index_assessments
from maskbench_backend.store.database import Database, insert_new
from maskbench_backend.store.metrics import index_operations
from maskbench_backend.store.setups import separate_users_files
from maskbench_backend.store.tables import (
    REVISION,
    blobs,
    jobs,
    metadata,
    project_secrets,
    queue,
    tokens,
    workers,
)
from maskbench_core.errors import BadInputError

_FORMAT = "maskbench-store"
_END = {"end": True}
_TABLES = {table.name: table for table in metadata.sorted_tables if table not in (workers, project_secrets)}
_BATCH_BYTES = 1 << 20
_MAX_LINE_BYTES = 256 << 20
#: They name workers of the other store.
_LEASE_COLUMNS = (
    "reserved_for",
    "lease_token",
    "lease_expires_at",
    "worker_id",
    "worker",
    "started_at",
)
#: Exports of older schemas have these.
_DROPPED_QUEUE_COLUMNS = ("rank", "sent_at")


def _line(value: object) -> bytes:
    return (
        json.dumps(
            value, separators=(",", ":"), default=lambda data: base64.b64encode(data).decode()
        ).encode()
        + b"\n"
    )


def export_store(database: Database, path: Path) -> Counter[str]:
    """One consistent state, even of a store in use. Returns the number of rows of each table."""
    counts: Counter[str] = Counter()
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".maskbench-") as folder:
            partial = Path(folder) / "export"
            partial.touch(0o600)
            with gzip.open(partial, "wb", compresslevel=3) as file, database.read() as connection:
                file.write(_line({"format": _FORMAT, "revision": REVISION}))
                for name, table in _TABLES.items():
                    file.write(_line({"table": name, "columns": table.c.keys()}))
                    query = select(table).order_by(*table.primary_key)
                    rows = connection.execute(query.execution_options(yield_per=4 if table is blobs else 200))
                    for batch in rows.partitions():
                        file.write(b"".join(_line(list(row)) for row in batch))
                        counts[name] += len(batch)
                file.write(_line(_END))
            partial.replace(path)
    except OSError as error:
        raise BadInputError(f"cannot be written: {error.strerror}", source=str(path)) from None
    return counts


def import_store(database: Database, path: Path) -> Counter[str]:
    """All or nothing. Returns the number of rows taken for each table.

    Jobs that the store has are skipped. The others keep their ids in an empty store, and else follow its own.
    Tokens are taken only by a store that has none, so that a colleague's file lets nobody in.
    """
    try:
        with path.open("rb") as raw:
            # Some browsers unpack what they download.
            is_packed = raw.peek(2).startswith(b"\x1f\x8b")
            with gzip.GzipFile(fileobj=raw) if is_packed else raw as file:
                revision = _revision_in(file.readline(1000))
                with database.write() as connection:
                    counts = _Importer(connection).take(_batches(file))
                    if revision < "0011":
                        index_operations(connection)
                    if revision < "0012":
                        index_assessments(connection)
                    if revision < "0013":
                        separate_users_files(connection)
                    return counts
    except BadInputError as error:
        error.source = str(path)
        raise
    except OperationalError:
        raise
    except (
        gzip.BadGzipFile,
        zlib.error,
        EOFError,
        ValueError,
        KeyError,
        TypeError,
        RecursionError,
        StatementError,
    ):
        raise BadInputError("is damaged or cut short; nothing was imported", source=str(path)) from None
    except OSError as error:
        raise BadInputError(f"cannot be read: {error.strerror}", source=str(path)) from None


def _revision_in(line: bytes) -> str:
    try:
        header = json.loads(line)
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict) or header.get("format") != _FORMAT:
        raise BadInputError("is not a file as `maskbench data export` writes it")
    if header["revision"] > REVISION:
        raise BadInputError("is from a newer maskbench; upgrade this one")
    return str(header["revision"])


def _batches(file: IO[bytes] | gzip.GzipFile) -> Iterator[tuple[Table, list[dict[str, Any]]]]:
    section: dict[str, Any] = {}
    rows: list[dict[str, Any]] = []
    size = 0
    while line := file.readline(_MAX_LINE_BYTES):
        if line.isspace():
            continue
        value = json.loads(line)
        if rows and (isinstance(value, dict) or size > _BATCH_BYTES):
            yield _TABLES[section["table"]], rows
            rows, size = [], 0
        if isinstance(value, dict):
            section = value
        else:
            rows.append(dict(zip(section["columns"], value, strict=True)))
            size += len(line)
    if section != _END:
        raise EOFError


def _numbering_table(column: Column[Any]) -> str | None:
    """The table whose generated ids the column holds."""
    if column is column.table.autoincrement_column:
        return str(column.table.name)
    for key in column.foreign_keys:
        return _numbering_table(key.column)
    return column.info.get("refers_to")


class _Importer:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        if connection.dialect.name == "postgresql":
            connection.execute(text(f"LOCK TABLE {', '.join(_TABLES)} IN EXCLUSIVE MODE"))
        self._generated = {
            name: key for name, table in _TABLES.items() if (key := table.autoincrement_column) is not None
        }
        self._offsets = {
            name: connection.scalar(select(func.max(key))) or 0 for name, key in self._generated.items()
        }
        self._known_jobs = set(connection.scalars(select(jobs.c.uid)))
        self._has_tokens = bool(connection.scalar(select(func.count()).select_from(tokens)))
        self._skipped: dict[str, set[int]] = defaultdict(set)

    def take(self, batches: Iterable[tuple[Table, list[dict[str, Any]]]]) -> Counter[str]:
        counts: Counter[str] = Counter()
        for table, rows in batches:
            ids = {column: name for column in table.c if (name := _numbering_table(column))}
            if wanted := [self._adapted(table, ids, row) for row in rows if self._is_wanted(table, ids, row)]:
                # Rows without ids are named by their contents, so those that the store has are the same.
                self._connection.execute(
                    table.insert() if ids else insert_new(self._connection, table), wanted
                )
                counts[table.name] += len(wanted)
        if self._connection.dialect.name == "postgresql":
            for name, key in self._generated.items():
                self._connection.execute(
                    select(func.setval(func.pg_get_serial_sequence(name, key.name), func.max(key)))
                )
            self._connection.execute(text(f"ANALYZE {', '.join(_TABLES)}"))
        return counts

    def _is_wanted(self, table: Table, ids: dict[Column[Any], str], row: dict[str, Any]) -> bool:
        if table is tokens:
            return not self._has_tokens
        is_known = (table is jobs and row["uid"] in self._known_jobs) or any(
            row[column.name] in self._skipped[name] for column, name in ids.items() if not column.nullable
        )
        if is_known and table.name in self._generated:
            self._skipped[table.name].add(row[self._generated[table.name].name])
        return not is_known

    def _adapted(self, table: Table, ids: dict[Column[Any], str], row: dict[str, Any]) -> dict[str, Any]:
        for column, name in ids.items():
            if (old := row.get(column.name)) is not None:
                row[column.name] = None if old in self._skipped[name] else old + self._offsets[name]
        for column in table.c:
            if isinstance(column.type, LargeBinary):
                row[column.name] = base64.b64decode(row[column.name], validate=True)
        if table is queue:
            row = {name: value for name, value in row.items() if name not in _DROPPED_QUEUE_COLUMNS}
            row |= dict.fromkeys(_LEASE_COLUMNS)
        if table is jobs and self._known_jobs:
            row["idempotency_key"] = None
        return row
