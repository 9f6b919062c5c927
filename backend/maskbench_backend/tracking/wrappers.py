"""The wrapper of a project on a server, which is kept among the project's documents."""

from sqlalchemy import Connection, select

from maskbench_backend.repositories.snapshots import ConfigPlace
from maskbench_backend.store.tables import commits, documents, projects
from maskbench_backend.tracking.models import ProjectWrapper, WrapperSummary
from maskbench_core.errors import BadInputError, unknown
from maskbench_core.reading.attachments import normalise, stays_inside
from maskbench_core.reading.trees import folder_of, is_below
from maskbench_core.reading.wrappers import SentWrapper, digest_of
from maskbench_core.sweeps.config import read_config

#: The last is the digest of the wrapper that the history was judged with.
_WHOLE, _SUMMARY, _JUDGED = "wrapper", "wrapper summary", "wrapper judged"


def _get(connection: Connection, project_id: str, name: str) -> str | None:
    query = select(documents.c.body).where(documents.c.project_id == project_id, documents.c.id == name)
    body: str | None = connection.scalar(query)
    return body


def _put(connection: Connection, project_id: str, name: str, body: str) -> None:
    connection.execute(documents.delete().where(documents.c.project_id == project_id, documents.c.id == name))
    connection.execute(documents.insert().values(project_id=project_id, id=name, body=body))


def _digest(sent: ProjectWrapper) -> str:
    return digest_of(repr(sorted(sent.links.items())).encode(), sent.files)


def place_of(config: str, sent: ProjectWrapper | None) -> ConfigPlace:
    """Raises BadInputError for a wrapper that no commit could be measured with."""
    if sent is None:
        return ConfigPlace(config, label=config)
    if config not in sent.files:
        configs = [name for name in sent.files if name.endswith(".toml")]
        raise BadInputError(f"lacks the project's config: {unknown('file', config, configs)}", key="wrapper")
    read_config(sent.files[config], config)
    links = {normalise(path): normalise(target) for path, target in sent.links.items()}
    wrapper = SentWrapper(sent.files, folder_of(config), links)
    for path, target in wrapper.links.items():
        if not (stays_inside(target) and path) or any(is_below(each, path) for each in wrapper.files):
            message = "must lead into the repository, and from a path that holds none of the wrapper's files"
            raise BadInputError(message, key="wrapper.links")
    return ConfigPlace(fixed=sent.files[config], label=config, wrapper=wrapper)


def store_wrapper(connection: Connection, project_id: str, sent: ProjectWrapper) -> None:
    digest = _digest(sent)
    _put(connection, project_id, _WHOLE, sent.model_dump_json())
    summary = WrapperSummary(digest=digest, files=sorted(sent.files))
    _put(connection, project_id, _SUMMARY, summary.model_dump_json())


def wrapper_summary(connection: Connection, project_id: str) -> WrapperSummary | None:
    body = _get(connection, project_id, _SUMMARY)
    return WrapperSummary.model_validate_json(body) if body else None


def stored_wrapper(connection: Connection, project_id: str) -> ProjectWrapper | None:
    body = _get(connection, project_id, _WHOLE)
    return ProjectWrapper.model_validate_json(body) if body else None


def judge_again_if_new(connection: Connection, project_id: str, wrapper: ProjectWrapper) -> None:
    """From the oldest commit on, so that a whole history is measured with one wrapper."""
    digest = _digest(wrapper)
    if _get(connection, project_id, _JUDGED) != digest:
        judged = (commits.c.position.is_not(None), commits.c.verdict.is_not(None))
        oldest = select(commits.c.sha).where(commits.c.project_id == project_id, *judged)
        first = oldest.order_by(commits.c.position).limit(1).scalar_subquery()
        connection.execute(projects.update().where(projects.c.id == project_id).values(again_from=first))
        _put(connection, project_id, _JUDGED, digest)
