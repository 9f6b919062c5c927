"""Searches results: pages, plots and the values that filters can take."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pydantic_core import from_json
from sqlalchemy import Column, ColumnElement, Connection, Select, bindparam, func, or_, select, tuple_

from maskbench_backend.models import MAX_PAGE_SIZE, PAGE_SIZE, Facets, ResultFilter, ResultPage, StoredResult
from maskbench_backend.services.badges import Wearer, badges_for, with_badges
from maskbench_backend.services.context import Service
from maskbench_backend.services.paging import bad_cursor, decode_cursor, encode_cursor
from maskbench_backend.store.database import AnyRow, moment
from maskbench_backend.store.metrics import metric_column
from maskbench_backend.store.tables import NOT_OK, results, runs, setups
from maskbench_core.analyses.table import BADGE_FIELDS
from maskbench_core.errors import BadInputError, unknown
from maskbench_core.records.metrics import METRICS

_PLAIN_AXES = (
    *("family", "variant", "shares", "workload", "profile", "rng", "target", "toolchain"),
    *("toolchain_version", "model_version", "provenance", "seed", "claim"),
)
_LISTED_AXES = {"param": setups.c.params, "binding": setups.c.bindings, "flag": setups.c.flags}
_SORT_COLUMNS: dict[str, ColumnElement[Any]] = {
    **{name: results.c[name] for name in ("run_id", "status")},
    **{name: metric_column(results, name) for name in METRICS},
    **{name: setups.c[name] for name in _PLAIN_AXES},
    "order": setups.c.shares,
}
#: With `-` in front, descending.
SORTS = tuple(f"{sign}{name}" for name in _SORT_COLUMNS for sign in ("", "-"))
_FEW_SETUPS = 2000
_FEW_JOBS = 8
_WHOLE = select(
    *results.c["run_id", "job_id", "finished_at", "reused", "fingerprint"], *runs.c["result", "reused_from"]
).join(runs, runs.c.id == results.c.run_id)


def stored_result(row: AnyRow) -> StoredResult:
    place = {
        name: getattr(row, name) for name in ("run_id", "job_id", "reused", "reused_from", "fingerprint")
    }
    return StoredResult.model_validate(
        from_json(row.result) | place | {"finished_at": moment(row.finished_at)}
    )


def _holds(column: Column[Any], text: str) -> ColumnElement[bool]:
    """Not LIKE, which ignores case on SQLite only."""
    return func.replace(column, text, "") != column


def _setup_conditions(wanted: ResultFilter) -> list[ColumnElement[bool]]:
    conditions: list[ColumnElement[bool]] = [
        setups.c[name].in_(values) for name in _PLAIN_AXES if (values := getattr(wanted, name))
    ]
    if wanted.order:
        conditions.append((setups.c.shares - 1).in_(wanted.order))
    if wanted.hardened is not None:
        conditions.append(setups.c.hardened == wanted.hardened)
    if wanted.origin:
        # Few results have one, so it has no column of its own.
        conditions.append(
            or_(*(_holds(setups.c.axes, f'"origin":{json.dumps(each)}') for each in wanted.origin))
        )
    for name, column in _LISTED_AXES.items():
        alternatives = defaultdict(list)
        for item in getattr(wanted, name):
            key = "" if name == "flag" else item.partition("=")[0]
            alternatives[key].append(_holds(column, f"\n{item}\n"))
        conditions += [or_(*tests) for tests in alternatives.values()]
    return conditions


def _matching(wanted: ResultFilter, *columns: Any) -> Select[Any]:
    query = select(*columns).select_from(results)
    if wanted.job:
        query = query.where(results.c.job_id.in_(wanted.job))
    if wanted.status:
        query = query.where(results.c.status.in_(wanted.status))
        if "ok" not in wanted.status:
            query = query.where(NOT_OK)
    if conditions := _setup_conditions(wanted):
        query = query.where(results.c.setup_id.in_(select(setups.c.id).where(*conditions).correlate(None)))
    return query


def _narrowed(connection: Connection, wanted: ResultFilter, *columns: Any) -> tuple[Select[Any], bool]:
    """The query of `_matching`, and whether it is known to match only a small part of a large store."""
    if conditions := _setup_conditions(wanted):
        ids = connection.scalars(select(setups.c.id).where(*conditions).limit(_FEW_SETUPS + 1)).all()
        if len(ids) <= _FEW_SETUPS:
            query = _matching(ResultFilter(job=wanted.job, status=wanted.status), *columns)
            return query.where(results.c.setup_id.in_(bindparam("ids", ids, literal_execute=True))), True
    return _matching(wanted, *columns), 0 < len(wanted.job) <= _FEW_JOBS


def _page_keys(
    connection: Connection, wanted: ResultFilter, sort: str, after: Sequence[Any] | None, limit: int
) -> list[AnyRow]:
    """The sort value and id of each result. Those without a value come last, in either direction."""
    column, run_id = _SORT_COLUMNS[sort.removeprefix("-")], results.c.run_id
    descending = sort.startswith("-")
    query, is_narrow = _narrowed(connection, wanted, column.label("value"), run_id)
    if setups.c.contains_column(column):
        query = query.join(setups, setups.c.id == results.c.setup_id)

    def fetch(query: Select[Any], key: list[Any], start: Sequence[Any] | None, count: int) -> list[AnyRow]:
        if is_narrow:
            # Hides the indexes that are in this order, along which a planner would search the whole store.
            key = [part + 0 if part.type.python_type is int else part for part in key]
        if start is not None:
            query = query.where(tuple_(*key) < tuple(start) if descending else tuple_(*key) > tuple(start))
        return list(
            connection.execute(query.order_by(*(c.desc() if descending else c for c in key)).limit(count))
        )

    if column is run_id:
        return fetch(query, [run_id], after and after[1:], limit)
    if after and after[0] is None:
        return fetch(query.where(column.is_(None)), [run_id], after[1:], limit)
    keys = fetch(query.where(column.is_not(None)), [column, run_id], after, limit)
    if len(keys) < limit and getattr(column, "nullable", True):
        keys += fetch(query.where(column.is_(None)), [run_id], None, limit - len(keys))
    return keys


def list_results(
    service: Service,
    wanted: ResultFilter,
    sort: str = "run_id",
    cursor: str | None = None,
    limit: int = PAGE_SIZE,
) -> ResultPage:
    if sort not in SORTS:
        raise BadInputError(unknown("field", sort.removeprefix("-"), _SORT_COLUMNS), key="sort")
    after = None
    if cursor:
        value_type = _SORT_COLUMNS[sort.removeprefix("-")].type.python_type
        cursor_sort, *after = decode_cursor(cursor, (str,), (value_type, type(None)), (int,))
        if cursor_sort != sort:
            raise bad_cursor()
    with service.database.read() as connection:
        keys = _page_keys(connection, wanted, sort, after, limit + 1)
        ids = [key.run_id for key in keys[:limit]]
        rows = {row.run_id: row for row in connection.execute(_WHOLE.where(results.c.run_id.in_(ids)))}
        items = with_badges(connection, [stored_result(rows[run_id]) for run_id in ids])
    return ResultPage(
        items=items,
        next=encode_cursor(sort, *keys[limit - 1]) if len(keys) > limit else None,
    )


def result_batches(
    service: Service, wanted: ResultFilter, sort: str = "run_id"
) -> Iterator[list[StoredResult]]:
    """Every match, a page at a time, so that a slow reader holds neither memory nor a transaction."""
    cursor = None
    while True:
        page = list_results(service, wanted, sort, cursor, MAX_PAGE_SIZE)
        yield page.items
        if (cursor := page.next) is None:
            return


def plot_data(
    service: Service,
    wanted: ResultFilter,
    fields: Sequence[str],
    limit: int,
    read_setup: Callable[[str], dict[str, Any]] = from_json,
) -> dict[str, Any]:
    """A plot's points as plain data, since validating thousands of points takes longer than finding them.

    It has every `ok` result of the named jobs, or else the newest of each case and environment.
    """
    for name in fields:
        if name not in StoredResult.model_fields:
            raise BadInputError(unknown("field", name, StoredResult.model_fields), key="field")
    numbers = ("run_id", "job_id", *METRICS)
    columns = [results.c.image_hash, *(metric_column(results, name) for name in numbers)]
    if wanted.job:
        of_setup = select(setups.c.axes).where(setups.c.id == results.c.setup_id).scalar_subquery()
        query = _matching(wanted, of_setup, *columns).where(results.c.status == "ok")
    else:
        query = select(setups.c.axes, *columns).where(*_setup_conditions(wanted))
        history = results.alias()
        newest = select(history.c.run_id).where(history.c.setup_id == setups.c.id, history.c.status == "ok")
        newest = newest.order_by(history.c.run_id.desc()).limit(1)
        query = query.where(~setups.c.of_a_commit).join_from(
            setups, results, results.c.run_id == newest.correlate(setups).scalar_subquery()
        )
    if wanted.status and "ok" not in wanted.status:
        return {"points": [], "truncated": False}
    with service.database.read() as connection:
        rows = connection.execute(query.order_by(results.c.run_id.desc()).limit(limit + 1)).all()
        blank = dict.fromkeys(BADGE_FIELDS)
        points: list[dict[str, Any]] = [
            dict(zip(numbers, row[2:], strict=True), **read_setup(row[0]), **blank, extra={})
            for row in rows[:limit]
        ]
        by_run = {point["run_id"]: point for point in points}
        wearers = [
            Wearer(each["run_id"], each["family"], row.image_hash, each["rng"], each["order"])
            for each, row in zip(points, rows, strict=False)
            if row.image_hash
        ]
        for run_id, worn in badges_for(connection, wearers).items():
            by_run[run_id] |= {name: badge.model_dump(mode="json") for name, badge in worn.items()}
        for start in range(0, len(points) if fields else 0, MAX_PAGE_SIZE):
            batch = [point["run_id"] for point in points[start : start + MAX_PAGE_SIZE]]
            for row in connection.execute(_WHOLE.where(results.c.run_id.in_(batch))):
                by_run[row.run_id]["extra"] = stored_result(row).model_dump(mode="json", include=set(fields))
    return {"points": points[::-1], "truncated": len(rows) > limit}


def facets(service: Service, wanted: ResultFilter) -> Facets:
    conditions = _setup_conditions(wanted)
    of_results = ResultFilter(job=wanted.job, status=wanted.status)
    conditions.append(
        _matching(of_results, results.c.run_id).where(results.c.setup_id == setups.c.id).exists()
    )
    names = (*_PLAIN_AXES, "hardened", *_LISTED_AXES)
    query = select(*setups.c[(*_PLAIN_AXES, "hardened")], *_LISTED_AXES.values()).where(*conditions)
    with service.database.read() as connection:
        rows = connection.execute(query).all()
    values: dict[str, list[Any]] = {}
    for index, name in enumerate(names):
        seen = {row[index] for row in rows} - {None}
        values[name] = sorted(
            {item for lines in seen for item in lines.split("\n") if item} if name in _LISTED_AXES else seen
        )
    return Facets(values=values | {"order": [shares - 1 for shares in values["shares"]]})
