"""Cursors: the sort key of a page's last row, so that rows added meanwhile shift nothing."""

import base64
import json
from typing import Any

from maskbench_core.errors import BadInputError


def encode_cursor(*key: int | str | None) -> str:
    return base64.urlsafe_b64encode(json.dumps(key).encode()).decode().rstrip("=")


def _fits(value: object, kinds: tuple[type, ...]) -> bool:
    if type(value) not in kinds:
        return False
    if isinstance(value, str):
        return value.isprintable()
    return not isinstance(value, int) or abs(value) < 1 << 63


def decode_cursor(cursor: str, *kinds: tuple[type, ...]) -> list[Any]:
    """The key, whose parts must have these types."""
    try:
        key = json.loads(base64.urlsafe_b64decode(cursor + "=="))
    except (ValueError, RecursionError):
        key = None
    if not isinstance(key, list) or len(key) != len(kinds) or not all(map(_fits, key, kinds)):
        raise bad_cursor()
    return key


def bad_cursor() -> BadInputError:
    return BadInputError("is not the `next` of an earlier page of this query", key="cursor")
