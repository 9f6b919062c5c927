"""Finds a project's commit by its hash, a branch or a tag.

The names are stored at each look at the repository, so what a user types never reaches git, and a server
without the clone can answer.
"""

import re
from collections import Counter
from collections.abc import Mapping

from sqlalchemy import Connection, func, select

from maskbench_backend.errors import NotFoundError
from maskbench_backend.services.context import Service
from maskbench_backend.store.database import AnyRow, insert_new, storable
from maskbench_backend.store.tables import commits, refs
from maskbench_backend.tracking.models import Ref
from maskbench_backend.tracking.projects import project_row
from maskbench_core.errors import BadInputError, unknown

_PREFIXES = ("", "refs/", "refs/heads/", "refs/remotes/", "refs/tags/")
_HASH = re.compile(r"[0-9a-f]{4,64}", re.IGNORECASE)
#: PostgreSQL cannot index a much longer one.
_LONGEST_NAME = 500
_ANY_COMMIT = "`maskbench compare` takes any commit"


def _stored(connection: Connection, project_id: str) -> dict[str, str]:
    rows = connection.execute(select(refs).where(refs.c.project_id == project_id))
    return {row.name: row.sha for row in rows}


def _short(whole_name: str) -> str:
    return whole_name.split("/", 2)[2]


def record_refs(service: Service, project_id: str, found: Mapping[str, str]) -> None:
    kept = {name: sha for name, sha in found.items() if len(name) <= _LONGEST_NAME}
    with service.database.write() as connection:
        if kept == _stored(connection, project_id):
            return
        connection.execute(refs.delete().where(refs.c.project_id == project_id))
        if rows := [{"project_id": project_id, "name": name, "sha": sha} for name, sha in kept.items()]:
            connection.execute(insert_new(connection, refs), rows)


def list_refs(service: Service, project: str) -> list[Ref]:
    """Those of the newest measured commits first."""
    with service.database.read() as connection:
        query = select(refs, commits.c.committed_at).outerjoin(
            commits, (commits.c.project_id == refs.c.project_id) & (commits.c.sha == refs.c.sha)
        )
        query = query.where(refs.c.project_id == project_row(connection, project).id)
        newest_first = (commits.c.committed_at.desc().nulls_last(), commits.c.position.desc().nulls_last())
        rows = connection.execute(query.order_by(*newest_first, refs.c.name)).all()
    uses = Counter(_short(row.name) for row in rows)
    return [
        Ref(
            name=row.name if uses[short := _short(row.name)] > 1 or _HASH.fullmatch(short) else short,
            kind="tag" if row.name.startswith("refs/tags/") else "branch",
            sha=row.sha,
            measured=row.committed_at is not None,
        )
        for row in rows
    ]


def commit_row(connection: Connection, project_id: str, typed: str, key: str) -> AnyRow:
    """A name that could mean two commits is refused, where git would pick one."""
    if not (name := storable(typed.strip())):
        raise BadInputError("is empty; give a branch, a tag or a commit's hash", key=key)
    ours = select(commits).where(commits.c.project_id == project_id)
    spellings = refs.c.name.in_([prefix + name for prefix in _PREFIXES])
    named = connection.execute(select(refs).where(refs.c.project_id == project_id, spellings))
    meanings = {row.sha: row.name for row in named}
    if is_hash := _HASH.fullmatch(name):
        starts = func.substr(commits.c.sha, 1, len(name)) == name.lower()
        rows = connection.execute(ours.where(starts).limit(2)).all()
        if len(rows) > 1 and not meanings:
            raise BadInputError(f"several commits start with {name}; give more digits", key=key)
        meanings |= {row.sha: row.sha[: len(name) + 8] for row in rows}
    if len(meanings) > 1:
        raise BadInputError(f"{name!r} is ambiguous; give {' or '.join(sorted(meanings.values()))}", key=key)
    if not meanings and is_hash:
        raise NotFoundError(f"the project has not measured {name}; {_ANY_COMMIT}", key=key)
    if not meanings:
        known = unknown("branch or tag", name, set(map(_short, _stored(connection, project_id))))
        raise BadInputError(
            f"{known}. A new one is known after the next look for commits, and a hash needs four digits",
            key=key,
        )
    (sha,) = meanings
    if row := connection.execute(ours.where(commits.c.sha == sha)).first():
        return row
    raise NotFoundError(
        f"{name!r} is at {sha[:10]}, which the project has not measured; {_ANY_COMMIT}", key=key
    )
