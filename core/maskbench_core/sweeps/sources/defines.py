"""The key of the sources of code that take macros from their bench."""

from typing import Annotated, Any

from maskbench_core.model import Document
from maskbench_core.reading.fields import Scalar, identifier, table_of
from maskbench_core.reading.limits import MAX_NAME_LENGTH


def _define_value(value: Any) -> str:
    text = str(int(value) if isinstance(value, bool) else value)
    if not isinstance(value, Scalar) or not text.isprintable() or len(text) > MAX_NAME_LENGTH:
        raise ValueError(f"must be a number or one line of at most {MAX_NAME_LENGTH} characters")
    return text


class DefineKeys(Document):
    defines: Annotated[dict[str, str], table_of(identifier, _define_value)] = {}
