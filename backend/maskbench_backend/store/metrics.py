"""Where a table keeps a metric: in the column of its name, or else in `other_metrics`."""

import json
from collections.abc import Mapping
from typing import Any

from sqlalchemy import JSON, BigInteger, ColumnElement, Connection, Table, cast, column, select, table


def metric_column(of: Table, name: str) -> ColumnElement[Any]:
    return of.c[name] if name in of.c else cast(of.c.other_metrics[name].as_string(), BigInteger)


def metric_cells(of: Table, values: Mapping[str, int | None]) -> dict[str, Any]:
    others = {name: value for name, value in values.items() if name not in of.c and value is not None}
    return {name: values[name] for name in values if name in of.c} | {"other_metrics": others or None}


def index_operations(connection: Connection) -> None:
    """For results from before schema 0011, which hold these cycles only in their whole record."""
    runs = table("runs", column("id"), column("result"))
    results = table("results", column("run_id"), column("other_metrics", JSON(none_as_null=True)))
    query = select(results, runs.c.result).join_from(results, runs, runs.c.id == results.c.run_id)
    of_kems = runs.c.result.contains('"keygen_cycles":') & ~runs.c.result.contains('"keygen_cycles":null')
    for run_id, others, whole in connection.execute(query.where(of_kems)).all():
        result = json.loads(whole)
        cycles = {name: result[name] for name in ("keygen_cycles", "encaps_cycles") if result.get(name)}
        filled = results.update().values(other_metrics=(others or {}) | cycles)
        connection.execute(filled.where(results.c.run_id == run_id))
