"""Rows as CSV, in which no text can pass for a formula."""

import csv
import io
from collections.abc import Iterable

# A spreadsheet reads a cell that starts with one of these as a formula, also in full width.
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def _harmless(value: object) -> object:
    is_formula = isinstance(value, str) and (
        value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r"))
    )
    return f"'{value}" if is_formula else value


def csv_lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons finds no formula inside a cell either.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_harmless, row) for row in rows)
    return text.getvalue().encode()
