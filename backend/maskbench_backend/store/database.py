"""Connections and transactions. The differences between SQLite and PostgreSQL end here."""

import copy
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import (
    URL,
    Connection,
    Double,
    Insert,
    Row,
    TableClause,
    create_engine,
    event,
    inspect,
    make_url,
    text,
)
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from maskbench_backend.store.tables import REVISION
from maskbench_core.errors import BadInputError, CannotRunError
from maskbench_host.folders import DATABASE_NAME, DATABASE_SUFFIXES, home_dir
from maskbench_host.privacy import make_private

AnyRow = Row[*tuple[Any, ...]]
#: Opens a transaction, and is told whether that may write. It raises to refuse the transaction.
Guard = Callable[[Connection, bool], None]

_URL_KEY = "MASKBENCH_DATABASE_URL"
_MIGRATION_LOCK = int.from_bytes(b"maskbnch")


class Now(FunctionElement[float]):
    """The database's clock, which all machines share."""

    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds, 3), UTC)


def storable(text: str) -> str:
    """Without what PostgreSQL's text cannot hold."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def insert_new(connection: Connection, table: TableClause) -> Insert:
    """An insert that skips the rows whose key is taken."""
    if connection.dialect.name == "sqlite":
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table).on_conflict_do_nothing()
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table).on_conflict_do_nothing()


def _parse(url: str | None) -> URL:
    if url is None:
        return URL.create("sqlite", database=str(home_dir() / DATABASE_NAME))
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        raise BadInputError("is not a URL like postgresql://user:password@host/name", key=_URL_KEY) from None
    if parsed.get_backend_name() in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg")
    names_a_file = parsed.database not in (None, "", ":memory:") and "uri" not in parsed.query
    if parsed.get_backend_name() == "sqlite" and names_a_file:
        return parsed.set(drivername="sqlite")
    raise BadInputError("must start with postgresql:// or be sqlite:///FILE", key=_URL_KEY)


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("foreign_keys = ON", "synchronous = NORMAL"):
        connection.execute(f"PRAGMA {pragma}")


def _make_private_files(path: Path) -> None:
    """SQLite would let everyone read a new database, and gives its other files the database's mode."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    # An existing one is not opened, since closing it would drop this process's locks on it.
    with suppress(FileExistsError):
        path.touch(0o600, exist_ok=False)
    for suffix in DATABASE_SUFFIXES:
        make_private(Path(f"{path}{suffix}"))


class Database:
    """Safe to share between threads."""

    def __init__(self, url: str | None = None) -> None:
        self.url = _parse(url)
        self.is_sqlite = self.url.drivername == "sqlite"
        pool = {"pool_size": 8, "max_overflow": 56}
        if self.is_sqlite:
            arguments = {"timeout": 60, "isolation_level": None}
            self.engine = create_engine(self.url, connect_args=arguments, hide_parameters=True, **pool)
            event.listen(self.engine, "connect", _configure_sqlite)
        else:
            # A prepared statement's general plan would ignore how selective each filter is.
            arguments = {"connect_timeout": 10, "prepare_threshold": None}
            self.engine = create_engine(
                self.url, connect_args=arguments, hide_parameters=True, pool_pre_ping=True, **pool
            )
        # SQLite's own wait for the write lock sleeps in long steps.
        self._sqlite_writer = threading.Lock()
        self._guard: Guard = lambda connection, is_writing: None

    @classmethod
    def open(cls, url: str | None = None) -> "Database":
        """The database, created or migrated where needed."""
        database = cls(url)
        try:
            database._prepare()
        except (DBAPIError, OSError) as error:
            database.close()
            reason = str(getattr(error, "orig", error)).strip().split("\n")[0]
            raise CannotRunError(f"cannot open the database {database.label}: {reason}") from None
        return database

    @property
    def label(self) -> str:
        """Where it is, without credentials."""
        if self.is_sqlite:
            return str(self.url.database)
        return str(
            URL.create("postgresql", host=self.url.host, port=self.url.port, database=self.url.database)
        )

    def guarded(self, guard: Guard) -> "Database":
        """The same database, for work that must stop as soon as some condition ends."""
        view = copy.copy(self)
        view._guard = guard
        return view

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Every query inside sees the same state."""
        with self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            self._guard(connection, False)
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, committed unless an exception leaves it."""
        if not self.is_sqlite:
            with self.engine.begin() as connection:
                self._guard(connection, True)
                yield connection
            return
        with self._sqlite_writer, self.engine.begin() as connection:
            # A transaction that began by reading fails, rather than waits, when it comes to write.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            self._guard(connection, True)
            yield connection

    def close(self) -> None:
        self.engine.dispose()

    def _prepare(self) -> None:
        if self.is_sqlite:
            path = Path(str(self.url.database)).resolve()
            _make_private_files(path)
            # Changing the journal mode does not wait for other processes.
            with FileLock(f"{path}.lock", mode=0o600), self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with self.read() as connection:
            if _revision(connection) == REVISION:
                return
        from maskbench_backend.store.migrations import upgrade

        with self.write() as connection:
            if not self.is_sqlite:
                connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
            upgrade(connection, _revision(connection))


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()
