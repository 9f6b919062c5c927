"""How any stage of a run ends it without a number."""

from maskbench_core.results import Status


class RunFailedError(Exception):
    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status: Status = status
        self.message = message
