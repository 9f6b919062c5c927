"""Results as CSV or JSON, streamed."""

import csv
import io
import json
from collections.abc import Iterable, Iterator

from maskbench_backend.models import StoredResult
from maskbench_core.catalogue.circuits import HARDWARE_METRICS
from maskbench_core.records.specs import RunAxes

_LEADING = ("run_id", "job_id", *RunAxes.model_fields, "status", "provenance")
_FIELDS = dict.fromkeys((*_LEADING, *StoredResult.model_fields))
#: In this order, so that a new field moves no column.
_LAST = (*HARDWARE_METRICS, "model_error", "modelled", "board", "partial", "covers", "origin")
COLUMNS = (*(name for name in _FIELDS if name not in _LAST), *_LAST)
# A spreadsheet reads a cell that starts with one of these as a formula, also in full width.
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def _cell(name: str, value: object) -> object:
    if isinstance(value, dict) and name in ("params", "bindings"):
        value = " ".join(f"{key}={item}" for key, item in value.items())
    elif isinstance(value, list) and name == "flags":
        value = " ".join(value)
    elif isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if isinstance(value, str) and (
        value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r"))
    ):
        return f"'{value}"
    return value


def as_csv(batches: Iterable[list[StoredResult]]) -> Iterator[bytes]:
    yield (",".join(COLUMNS) + "\r\n").encode()
    for batch in batches:
        text = io.StringIO()
        # Quoted, so that a spreadsheet that splits at semicolons finds no formula inside a cell either.
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        for result in batch:
            fields = result.model_dump(mode="json")
            writer.writerow([_cell(name, fields[name]) for name in COLUMNS])
        yield text.getvalue().encode()


def as_json(batches: Iterable[list[StoredResult]]) -> Iterator[bytes]:
    yield b"["
    separator = "\n"
    for batch in filter(None, batches):
        yield (separator + ",\n".join(result.model_dump_json() for result in batch)).encode()
        separator = ",\n"
    yield b"\n]\n"
