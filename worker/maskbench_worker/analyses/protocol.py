"""What the function that a row of the table of analyses names must be."""

from typing import Any, Protocol

from maskbench_core.model import Record
from maskbench_worker.run import Run


class CannotAssessError(Exception):
    """The run is sound, and the analysis cannot judge it."""


class Assessor(Protocol):
    def __call__(self, run: Run, subject: Any, asked: Any) -> Record:
        """The analysis's fields, for a subject that was measured. It adds to the run's artifacts.

        Raises CannotAssessError, or BadInputError for options that do not fit the subject.
        """
