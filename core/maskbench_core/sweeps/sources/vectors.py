"""The key of the sources of code that can be held to a user's known answers."""

from maskbench_core.model import Document
from maskbench_core.reading.fields import Line


class VectorKeys(Document):
    vectors: Line | None = None
