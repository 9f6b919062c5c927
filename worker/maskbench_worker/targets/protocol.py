"""What the module that a row of the table of targets names must offer."""

from typing import Any, Protocol

from maskbench_core.records.metrics import Metrics
from maskbench_core.records.results import Conditions
from maskbench_worker.run import Run


class Runner(Protocol):
    def conditions(self, run: Run) -> Conditions:
        """What is known before the subject is built, such as the provenance and the model's version."""

    def measure(self, run: Run, subject: Any) -> Metrics:
        """Takes a `Circuit` or a `Loaded` image, and checks its output. Raises RunFailedError."""
