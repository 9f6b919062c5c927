"""Where a repository is, and how to fetch one that is elsewhere."""

import base64
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from maskbench_backend.repositories.clones import Owner, open_clone
from maskbench_backend.repositories.git import Repository
from maskbench_backend.repositories.git_process import GitError, OnWait, run_long_git
from maskbench_core.errors import BadInputError, CannotRunError
from maskbench_core.records.messages import is_loopback

_SCP_LIKE = re.compile(r"(?P<origin>(?:\w[\w.-]*@)?\w[\w.-]*:)(?P<path>(?![-:]|//)[^@\s]+)", re.ASCII)
_HOST = re.compile(r"(\w[\w.-]*|\[[0-9a-f:]+\])(:\d{1,5})?", re.ASCII | re.IGNORECASE)
# The typed text is never repeated, since it may hold a password.
_SHAPES = "must be an absolute path, https://host/path, ssh://user@host/path or user@host:path"
_FETCH = ("fetch", "--quiet", "--prune", "--update-head-ok", "--no-recurse-submodules")
_REFS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")


@dataclass(frozen=True)
class Location:
    #: Scheme and host, or empty for a folder on this machine.
    origin: str
    path: str
    #: `user:password` for HTTPS.
    credentials: str | None = field(default=None, repr=False, compare=False)

    @property
    def url(self) -> str:
        return self.origin + self.path

    @property
    def host(self) -> str:
        return re.sub(r"^(\w+://)?([^@]*@)?|:$", "", self.origin)

    def lies_in(self, other: "Location") -> bool:
        return self.origin == other.origin and f"{self.path}/".startswith(other.path.rstrip("/") + "/")


def parse_location(typed: str, key: str = "url") -> Location:
    """Takes any password out of the URL. No other transport is accepted, since some run commands."""
    typed = typed.strip()
    if not typed.isprintable() or len(typed) > 2000:
        raise BadInputError(_SHAPES, key=key)
    if typed.startswith(("/", "file:///")):
        return Location("", posixpath.normpath(typed if typed[0] == "/" else unquote(typed[7:])))
    if found := _SCP_LIKE.fullmatch(typed):
        return Location(found["origin"], found["path"].rstrip("/"))
    try:
        parts = urlsplit(typed)
    except ValueError:
        raise BadInputError(_SHAPES, key=key) from None
    user, _, host = parts.netloc.rpartition("@")
    is_plain = _HOST.fullmatch(host) and not (parts.query or parts.fragment or "@" in parts.path)
    if parts.scheme not in ("https", "http", "ssh") or not is_plain:
        raise BadInputError(_SHAPES, key=key)
    path = posixpath.normpath(parts.path or "/").rstrip("/")
    if parts.scheme == "ssh":
        if not re.fullmatch(r"(\w[\w.-]*)?", user, re.ASCII):
            raise BadInputError("SSH takes no password: it uses the keys of the server's user", key=key)
        return Location(f"ssh://{parts.netloc}", path)
    if parts.scheme == "http" and not is_loopback(parts.hostname or ""):
        raise BadInputError("plain HTTP is for this machine only; use https://", key=key)
    credentials = unquote(user if ":" in user else f"{user}:") if user else None
    return Location(f"{parts.scheme}://{host.lower()}", path, credentials)


def submodule_location(parent: Location, url: str, allowed: Sequence[str]) -> Location:
    """A commit names its submodules, so it may reach only its own host and the places an admin allowed."""
    if url.startswith(("./", "../")):
        url = parent.origin + posixpath.normpath(f"{parent.path}/{url}")
    try:
        location = parse_location(url, key=".gitmodules")
    except BadInputError:
        if parent.origin:
            raise
        raise CannotRunError(
            "a submodule whose URL maskbench cannot fetch is not checked out; "
            "run `git submodule update --init --recursive`"
        ) from None
    if parent.origin and location.host == parent.host:
        # Over the parent's own transport, for which the credentials are.
        return _beside(parent, location.path)
    if any(location.lies_in(parse_location(place)) for place in allowed):
        return location
    # Not the commit's fault, so it must not become its verdict.
    raise CannotRunError(
        f"the submodule at {location.url} is not checked out, and lies outside the project's host; run "
        "`git submodule update --init --recursive`, or add it to the project's submodule_sources"
    )


def _beside(parent: Location, path: str) -> Location:
    return replace(parent, path="/" * (parent.path[:1] in ("/", "")) + path.lstrip("/"))


def open_location(location: Location, owner: Owner | None = None, *, fetch: bool = True) -> Repository:
    """A folder is read where it is. Anything else is fetched into the cache first.

    Without `fetch`, a sound clone is taken as it is. A location that cannot be read is never bad input.
    """
    if not location.origin:
        try:
            return Repository(Path(location.path))
        except BadInputError as error:
            raise CannotRunError(str(error)) from None
    owner = owner or Owner(location.url)

    def fetch_into(folder: Path) -> None:
        _ask(location, folder, owner.on_wait, *_FETCH, "--", location.url, *_REFS)

    return open_clone(location.url, owner, fetch_into, refresh=fetch)


def default_branch(location: Location, repository: Repository, on_wait: OnWait = lambda: None) -> str | None:
    if not location.origin:
        return repository.branch_of("HEAD")
    listed = _ask(location, repository.git_dir, on_wait, "ls-remote", "--symref", "--", location.url, "HEAD")
    found = re.match(r"ref: refs/heads/(\S+)", listed.decode(errors="replace"))
    return found[1] if found else None


def _ask(location: Location, git_dir: Path, on_wait: OnWait, *arguments: str) -> bytes:
    settings = {"http.lowSpeedLimit": "1", "http.lowSpeedTime": "60"}
    hidden = []
    if location.credentials:
        encoded = base64.b64encode(location.credentials.encode()).decode()
        # After a redirect git would send the header to the new host.
        settings |= {"http.extraHeader": f"Authorization: Basic {encoded}", "http.followRedirects": "false"}
        user, _, password = location.credentials.partition(":")
        hidden = [encoded, password or user]
    protocol = location.origin.partition("://")[0] if "://" in location.origin else "ssh"
    try:
        return run_long_git(git_dir, *arguments, on_wait=on_wait, settings=settings, protocol=protocol)
    except GitError as error:
        said = str(error)
        for secret in filter(None, hidden):
            said = said.replace(secret, "***")
        if "could not read Username" in said:
            said = "it refuses the access; give an access token that may read it"
        raise GitError(f"cannot fetch {location.url}: {said}") from None
