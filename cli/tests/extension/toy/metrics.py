from typing import Annotated

from maskbench_core.model import Record
from maskbench_core.records.metrics import Metric


class Energy(Record):
    femtojoules: Annotated[int | None, Metric("Energy", "energy fJ", "fJ", targets=("meter",))] = None


ROWS = [Energy]
