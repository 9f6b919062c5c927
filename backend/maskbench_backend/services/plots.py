"""The points of a plot, and the runs that it still waits for."""

import json
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Select, bindparam, func, or_, select

from maskbench_backend.errors import NotFoundError
from maskbench_backend.models import MAX_PAGE_SIZE, Pending, PendingJob, ResultFilter, StoredResult
from maskbench_backend.reports.dimensions import dimensions_of
from maskbench_backend.reports.labels import labeller
from maskbench_backend.reports.namesakes import RawPoint, newest_versions, tell_apart
from maskbench_backend.reports.wording import jobs_named, plural
from maskbench_backend.services.badges import Wearer, badges_for
from maskbench_backend.services.context import Service
from maskbench_backend.services.results import WHOLE, matching, setup_conditions, stored_result
from maskbench_backend.store.metrics import metric_column
from maskbench_backend.store.tables import jobs, queue, results, runs, setups
from maskbench_core.analyses.table import BADGE_FIELDS
from maskbench_core.errors import BadInputError, unknown
from maskbench_core.records.metrics import METRICS

_OF_RESULT = ("image_hash", "run_id", "job_id", *METRICS)


def no_results() -> NotFoundError:
    return NotFoundError("no stored ok result passes these filters; `maskbench run` makes some")


def _names_its_runs(wanted: ResultFilter) -> bool:
    return bool(wanted.job or wanted.run)


def _query(wanted: ResultFilter) -> Select[Any]:
    columns = [metric_column(results, name) for name in _OF_RESULT]
    if _names_its_runs(wanted):
        of_setup = select(setups.c.axes).where(setups.c.id == results.c.setup_id).scalar_subquery()
        return matching(wanted, of_setup, *columns).where(results.c.status == "ok")
    history = results.alias()
    newest = select(history.c.run_id).where(history.c.setup_id == setups.c.id, history.c.status == "ok")
    if wanted.until is not None:
        newest = newest.where(history.c.run_id <= wanted.until)
    newest = newest.order_by(history.c.run_id.desc()).limit(1)
    query = select(setups.c.axes, *columns).where(*setup_conditions(wanted), ~setups.c.of_a_commit)
    return query.join_from(setups, results, results.c.run_id == newest.correlate(setups).scalar_subquery())


def points_of(service: Service, wanted: ResultFilter, limit: int) -> tuple[list[RawPoint], bool]:
    """Every `ok` result of the named jobs or runs, or else the newest of each case and environment.

    They are plain data, since validating thousands of points takes longer than finding them. They come
    oldest first, with whether `limit` left any out.
    """
    if wanted.status and "ok" not in wanted.status:
        return [], False
    with service.database.read() as connection:
        rows = connection.execute(_query(wanted).order_by(results.c.run_id.desc()).limit(limit + 1)).all()
    read_setup = labeller().read_setup
    points = [dict(zip(_OF_RESULT, row[1:], strict=True), **read_setup(row[0])) for row in rows[:limit][::-1]]
    return points if _names_its_runs(wanted) else newest_versions(points), len(rows) > limit


def _complete(connection: Connection, points: list[RawPoint], fields: Sequence[str]) -> None:
    """Makes each a `Point`, with its badges and the `fields` that were asked for."""
    by_run, wearers, blank = {point["run_id"]: point for point in points}, [], dict.fromkeys(BADGE_FIELDS)
    for point in points:
        point.update(blank, extra={})
        if image := point.pop("image_hash"):
            wearers.append(Wearer.of(point, image))
    for run_id, worn in badges_for(connection, wearers).items():
        by_run[run_id] |= {name: badge.model_dump(mode="json") for name, badge in worn.items()}
    for start in range(0, len(points) if fields else 0, MAX_PAGE_SIZE):
        batch = [point["run_id"] for point in points[start : start + MAX_PAGE_SIZE]]
        for row in connection.execute(WHOLE.where(results.c.run_id.in_(batch))):
            by_run[row.run_id]["extra"] = stored_result(row).model_dump(mode="json", include=set(fields))


def pending(service: Service, wanted: ResultFilter) -> Pending:
    """Of the filters, only those of jobs, runs and families count."""
    # Not joins, for which SQLite would start from the many runs and not from the short queue.
    name = select(jobs.c.name).where(jobs.c.id == queue.c.job_id).scalar_subquery()
    spec = select(runs.c.spec).where(runs.c.id == queue.c.run_id).scalar_subquery()
    query = select(queue.c.job_id.label("id"), name.label("name"), func.count().label("runs"))
    query = query.group_by(queue.c.job_id).order_by(queue.c.job_id)
    if wanted.job:
        query = query.where(queue.c.job_id.in_(wanted.job))
    else:
        query = query.where(~spec.contains('"tracked":true'))
    if wanted.run:
        query = query.where(queue.c.run_id.in_(bindparam("runs", wanted.run_ids, literal_execute=True)))
    if wanted.until is not None:
        query = query.where(queue.c.run_id <= wanted.until)
    if wanted.family:
        starts = [f'{{"family":{json.dumps(each, ensure_ascii=False)},' for each in wanted.family]
        query = query.where(or_(*(spec.startswith(each, autoescape=True) for each in starts)))
    with service.database.read() as connection:
        found = [PendingJob(**row._mapping) for row in connection.execute(query)]
        newest = connection.scalar(select(func.max(jobs.c.id)))
    left = f"{plural(sum(each.runs for each in found), 'run')} of {jobs_named(each.id for each in found)}"
    note = f"Results may be missing: {left} had not finished." if found else ""
    return Pending(jobs=found, note=note, newest_job=newest)


def plot(service: Service, wanted: ResultFilter, fields: Sequence[str], limit: int) -> dict[str, Any]:
    """A `Plot` as plain data."""
    for name in fields:
        if name not in StoredResult.model_fields:
            raise BadInputError(unknown("field", name, StoredResult.model_fields), key="field")
    # First, so that a run which ends meanwhile is counted twice and not missed.
    awaited = pending(service, wanted)
    points, truncated = points_of(service, wanted, limit)
    tell_apart(points, may_repeat=_names_its_runs(wanted))
    with service.database.read() as connection:
        _complete(connection, points, fields)
    dimensions = dimensions_of([point["labels"].at for point in points])
    return {"points": points, "truncated": truncated, "dimensions": dimensions, "pending": awaited}
