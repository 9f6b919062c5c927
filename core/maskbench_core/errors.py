"""Errors that are shown to the user as a message, never as a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class MaskbenchError(Exception):
    """Base of every expected failure."""


class BadInputError(MaskbenchError):
    """The user's input is wrong: exit status 2, HTTP 422."""

    def __init__(self, message: str, *, key: str | None = None, source: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.key = key
        self.source = source

    def __str__(self) -> str:
        return ": ".join(part for part in (self.source, self.key, self.message) if part)


class CannotRunError(MaskbenchError):
    """The input is fine but something it needs is missing: exit status 3."""


@contextmanager
def blaming(key: str, source: str | None = None) -> Iterator[None]:
    """Prefixes the key of any bad input raised inside."""
    try:
        yield
    except BadInputError as error:
        if error.source:
            raise
        path = f"{key}.{error.key}" if error.key else key
        raise BadInputError(error.message, key=path, source=source) from None


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Says which file any bad input raised inside is in."""
    try:
        yield
    except BadInputError as error:
        raise BadInputError(error.message, key=error.key, source=source) from None


def unknown(kind: str, name: str, valid: Iterable[str]) -> str:
    """Says that `name` is unknown, with the nearest valid spelling."""
    choices = sorted(valid)
    message = f"unknown {kind} {name[:80]!r}"
    if not choices:
        return f"{message}; there are none to choose from"
    nearest = get_close_matches(name[:80], choices, n=1, cutoff=0.4)
    if nearest:
        message += f"; did you mean {nearest[0]!r}?"
    return message + (f" (valid: {', '.join(choices)})" if len(choices) <= 30 else "")
