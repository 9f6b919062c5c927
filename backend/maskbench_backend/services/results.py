"""Searches results: pages, and the values that filters can take."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic_core import from_json
from sqlalchemy import Column, ColumnElement, Connection, Select, bindparam, func, or_, select, tuple_

from maskbench_backend.models import (
    MAX_PAGE_SIZE,
    PAGE_SIZE,
    Facets,
    Labels,
    ResultFilter,
    ResultPage,
    StoredResult,
)
from maskbench_backend.reports.labels import labeller
from maskbench_backend.services.badges import with_badges
from maskbench_backend.services.context import Service
from maskbench_backend.services.paging import bad_cursor, decode_cursor, encode_cursor
from maskbench_backend.store.database import AnyRow, moment
from maskbench_backend.store.metrics import metric_column
from maskbench_backend.store.setups import as_lines
from maskbench_backend.store.tables import NOT_OK, results, runs, setups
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
WHOLE = select(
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


def _among(column: Column[Any], values: Sequence[object]) -> ColumnElement[bool]:
    return column.in_(values) | column.is_(None) if "" in values else column.in_(values)


def setup_conditions(wanted: ResultFilter) -> list[ColumnElement[bool]]:
    conditions: list[ColumnElement[bool]] = [
        _among(setups.c[name], values) for name in _PLAIN_AXES if (values := getattr(wanted, name))
    ]
    if wanted.flags:
        conditions.append(setups.c.flags.in_([as_lines(each.split()) for each in wanted.flags]))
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
            is_absent = key and item == f"{key}="
            alternatives[key].append(
                ~_holds(column, f"\n{item}") if is_absent else _holds(column, f"\n{item}\n")
            )
        conditions += [or_(*tests) for tests in alternatives.values()]
    return conditions


def matching(wanted: ResultFilter, *columns: Any) -> Select[Any]:
    query = select(*columns).select_from(results)
    if wanted.job:
        query = query.where(results.c.job_id.in_(wanted.job))
    if wanted.run:
        query = query.where(results.c.run_id.in_(bindparam("runs", wanted.run_ids, literal_execute=True)))
    if wanted.until is not None:
        query = query.where(results.c.run_id <= wanted.until)
    if wanted.status:
        query = query.where(results.c.status.in_(wanted.status))
        if "ok" not in wanted.status:
            query = query.where(NOT_OK)
    if conditions := setup_conditions(wanted):
        query = query.where(results.c.setup_id.in_(select(setups.c.id).where(*conditions).correlate(None)))
    return query


def _of_results(wanted: ResultFilter) -> ResultFilter:
    return ResultFilter(job=wanted.job, run=wanted.run, until=wanted.until, status=wanted.status)


def _narrowed(connection: Connection, wanted: ResultFilter, *columns: Any) -> tuple[Select[Any], bool]:
    """The query of `matching`, and whether it is known to match only a small part of a large store."""
    if conditions := setup_conditions(wanted):
        ids = connection.scalars(select(setups.c.id).where(*conditions).limit(_FEW_SETUPS + 1)).all()
        if len(ids) <= _FEW_SETUPS:
            query = matching(_of_results(wanted), *columns)
            return query.where(results.c.setup_id.in_(bindparam("ids", ids, literal_execute=True))), True
    return matching(wanted, *columns), bool(wanted.run) or 0 < len(wanted.job) <= _FEW_JOBS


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
        rows = {row.run_id: row for row in connection.execute(WHOLE.where(results.c.run_id.in_(ids)))}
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


def labels_by_run(service: Service, run_ids: Sequence[int]) -> dict[int, Labels]:
    query = (
        select(*results.c["run_id", "status"], setups.c.axes)
        .join(setups)
        .where(results.c.run_id.in_(run_ids))
    )
    with service.database.read() as connection:
        return {
            row.run_id: labeller().of_setup(row.axes, row.status == "ok") for row in connection.execute(query)
        }


def facets(service: Service, wanted: ResultFilter) -> Facets:
    conditions = setup_conditions(wanted)
    of_results = _of_results(wanted)
    conditions.append(
        matching(of_results, results.c.run_id).where(results.c.setup_id == setups.c.id).exists()
    )
    names = (*_PLAIN_AXES, "hardened", *_LISTED_AXES)
    query = select(*setups.c[(*_PLAIN_AXES, "hardened")], *_LISTED_AXES.values()).where(*conditions)
    with service.database.read() as connection:
        rows = connection.execute(query).all()
    values: dict[str, list[Any]] = {}
    optional = []
    for index, name in enumerate(names):
        seen = {row[index] for row in rows}
        if name in _LISTED_AXES:
            lists = [lines.split("\n")[1:-1] for lines in seen]
            values[name] = sorted({item for items in lists for item in items})
            if name == "flag":
                values["flags"] = sorted(map(" ".join, lists))
            else:
                keys = Counter(item.partition("=")[0] for items in lists for item in items)
                optional += [f"{name}.{key}" for key, count in keys.items() if count < len(lists)]
        else:
            values[name] = sorted(seen - {None})
            optional += [name] * (None in seen)
    orders = [shares - 1 for shares in values["shares"]]
    return Facets(values=values | {"order": orders}, optional=sorted(optional))
