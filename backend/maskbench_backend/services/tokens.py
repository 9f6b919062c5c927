"""Access tokens. Only their hashes are stored."""

import hashlib
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import get_args

from sqlalchemy import select

from maskbench_backend.errors import ConflictError, NotFoundError
from maskbench_backend.models import Scope, Token
from maskbench_backend.store.database import AnyRow, Database, Now, insert_new, moment
from maskbench_backend.store.tables import tokens
from maskbench_core.errors import BadInputError, unknown
from maskbench_core.reading.limits import MAX_NAME_LENGTH
from maskbench_host.privacy import make_private

SCOPES: tuple[Scope, ...] = get_args(Scope)
_ALSO_GRANTS: dict[str, tuple[Scope, ...]] = {"admin": SCOPES, "submit": ("read",)}
_IS_ACTIVE = tokens.c.revoked_at.is_(None)


def _hashed(secret: str) -> str:
    # A fast hash is enough: the secret is 256 random bits, not a password.
    return hashlib.sha256(secret.encode()).hexdigest()


def _token(row: AnyRow) -> Token:
    return Token(
        name=row.name,
        scopes=row.scopes.split(),
        created_at=moment(row.created_at),
        revoked_at=moment(row.revoked_at) if row.revoked_at else None,
    )


def create_token(database: Database, name: str, scopes: Iterable[str]) -> str:
    """Returns the secret, which cannot be recovered later."""
    name = name.strip()
    if not name or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise BadInputError(f"must be one line of 1 to {MAX_NAME_LENGTH} characters", key="name")
    granted: set[str] = set()
    for scope in scopes:
        if scope not in SCOPES:
            raise BadInputError(unknown("scope", scope, SCOPES), key="scope")
        granted |= {scope, *_ALSO_GRANTS.get(scope, ())}
    if not granted:
        raise BadInputError(f"give at least one of {', '.join(SCOPES)}", key="scope")
    secret = f"mb_{secrets.token_urlsafe(32)}"
    with database.write() as connection:
        if connection.scalar(select(tokens.c.name).where(tokens.c.name == name, _IS_ACTIVE)):
            raise ConflictError(
                f"a token named {name!r} exists; revoke it or choose another name", key="name"
            )
        listed = " ".join(scope for scope in SCOPES if scope in granted)
        connection.execute(
            tokens.insert().values(sha256=_hashed(secret), name=name, scopes=listed, created_at=Now())
        )
    return secret


def adopt_worker_token(database: Database, secret: str) -> None:
    """Accepts the token from the environment in place of the one before. Once revoked, it stays so."""
    name, digest = "MASKBENCH_WORKER_TOKEN", _hashed(secret)
    with database.write() as connection:
        replaced = tokens.update().where(tokens.c.name == name, tokens.c.sha256 != digest, _IS_ACTIVE)
        connection.execute(replaced.values(revoked_at=Now()))
        connection.execute(
            insert_new(connection, tokens).values(sha256=digest, name=name, scopes="worker", created_at=Now())
        )


def keep_own_token(database: Database, file: Path) -> str:
    """An admin token for the server's own account, made anew once the one in `file` is lost or revoked."""
    make_private(file)
    with suppress(FileNotFoundError):
        if authenticate(database, secret := file.read_text(errors="replace").strip()):
            return secret
    with suppress(NotFoundError):
        revoke_token(database, file.name)
    secret = create_token(database, file.name, ["admin"])
    file.unlink(missing_ok=True)
    file.touch(0o600, exist_ok=False)
    file.write_text(f"{secret}\n")
    return secret


def list_tokens(database: Database) -> list[Token]:
    with database.read() as connection:
        return [_token(row) for row in connection.execute(select(tokens).order_by(tokens.c.created_at))]


def revoke_token(database: Database, name: str) -> None:
    with database.write() as connection:
        active = set(connection.scalars(select(tokens.c.name).where(_IS_ACTIVE)))
        if name.strip() not in active:
            raise NotFoundError(unknown("token", name, active))
        connection.execute(
            tokens.update().where(tokens.c.name == name.strip(), _IS_ACTIVE).values(revoked_at=Now())
        )


def _token_of(database: Database, secret: str) -> Token | None:
    with database.read() as connection:
        row = connection.execute(select(tokens).where(tokens.c.sha256 == _hashed(secret))).first()
    return _token(row) if row else None


def authenticate(database: Database, secret: str) -> Token | None:
    token = _token_of(database, secret)
    return token if token and token.revoked_at is None else None


def why_refused(database: Database, secret: str) -> str:
    """Only whoever holds a token learns its name."""
    if (token := _token_of(database, secret)) and token.revoked_at:
        return f"the token {token.name!r} was revoked on {token.revoked_at:%Y-%m-%d at %H:%M} UTC"
    return "the token is unknown or revoked"
