"""A commit, as far as a verdict needs it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Commit:
    sha: str
    parents: tuple[str, ...] = ()
    subject: str = ""
    author: str = ""
    #: Seconds since 1970.
    committed_at: int = 0
