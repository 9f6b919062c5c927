"""Expected failures of the services, beside those of the core."""

from maskbench_core.errors import BadInputError, CannotRunError


class NotFoundError(BadInputError):
    """HTTP 404."""


class ConflictError(BadInputError):
    """The request does not suit the present state: HTTP 409."""


class MissingToolError(CannotRunError):
    """The only workers that could run a sweep lack a compiler or a package."""


class StoppedError(Exception):
    """The user or the system has asked this process to stop."""
