"""Where a table keeps a metric: in the column of its name, or else in `other_metrics`."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Table, cast


def metric_column(table: Table, name: str) -> ColumnElement[Any]:
    return table.c[name] if name in table.c else cast(table.c.other_metrics[name].as_string(), BigInteger)


def metric_cells(table: Table, values: Mapping[str, int | None]) -> dict[str, Any]:
    others = {name: value for name, value in values.items() if name not in table.c and value is not None}
    return {name: values[name] for name in values if name in table.c} | {"other_metrics": others or None}
