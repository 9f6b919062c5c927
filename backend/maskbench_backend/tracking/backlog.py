"""Which of a watched project's commits a sync judges."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, suppress

from sqlalchemy import select

from maskbench_backend.errors import ConflictError
from maskbench_backend.services.context import Service
from maskbench_backend.store.database import AnyRow
from maskbench_backend.store.tables import commits, projects
from maskbench_backend.tracking.measurer import Measurer, UnmeasuredError
from maskbench_backend.tracking.projects import watched_row
from maskbench_backend.tracking.recording import follow_history, track
from maskbench_backend.tracking.refs import commit_row
from maskbench_backend.tracking.walk import CommitReport


def measure_again(service: Service, named: str, commit: str) -> None:
    """Has the next sync start at this commit, or at an older one that is waiting for that already."""
    with service.database.write() as connection:
        project = watched_row(connection, named)
        wanted = commit_row(connection, project.id, commit, "again")
        if wanted.position is None:
            raise ConflictError(f"{wanted.sha[:10]} is no longer on the branch", key="again")
        oldest = select(commits.c.sha).where(
            commits.c.project_id == project.id,
            commits.c.sha.in_([wanted.sha, project.again_from]),
            commits.c.position.is_not(None),
        )
        first = oldest.order_by(commits.c.position).limit(1).scalar_subquery()
        connection.execute(projects.update().where(projects.c.id == project.id).values(again_from=first))


def _start(project: AnyRow, history: Sequence[str], judged: Collection[str]) -> int:
    newest = max((position for position, sha in enumerate(history) if sha in judged), default=len(history))
    oldest = max(min(newest, len(history) - project.depth), 0)
    due = (
        position
        for position, sha in enumerate(history)
        if sha == project.again_from or (position >= oldest and sha not in judged)
    )
    return next(due, len(history))


def judge_backlog(
    service: Service,
    project: AnyRow,
    history: Sequence[str],
    new_measurer: Callable[[], Measurer],
    on_progress: Callable[[int, int], None],
) -> Iterator[CommitReport]:
    judged = follow_history(service, project.id, history)
    if (start := _start(project, history, judged)) == len(history):
        return
    measurer = new_measurer()

    def judge_from(first: int) -> Iterator[CommitReport]:
        span = range(first, len(history))
        on_progress(0, len(span))
        # It writes as it closes, which may fail, so that is not left to the garbage collector.
        with closing(track(service, project.id, measurer, history, span)) as reports:
            for done, report in enumerate(reports, 1):
                yield report
                on_progress(done, len(span))

    try:
        yield from judge_from(start)
    except UnmeasuredError as error:
        # Code that brings its worker down every time must not end the tracking of the commits after its mend.
        lost = history.index(error.sha) if error.sha in history else len(history)
        later = (position + 1 for position in range(lost + 1, len(history)) if history[position] in judged)
        if lost + 1 < (resume := max(later, default=len(history) - 1)) < len(history):
            with suppress(UnmeasuredError):
                yield from judge_from(resume)
        raise
    with service.database.write() as connection:
        done = (projects.c.id == project.id, projects.c.again_from == project.again_from)
        connection.execute(projects.update().where(*done).values(again_from=None))
