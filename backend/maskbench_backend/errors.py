"""Expected failures of the services, beside those of the core."""

from maskbench_core.errors import BadInputError


class NotFoundError(BadInputError):
    """HTTP 404."""


class ConflictError(BadInputError):
    """The request does not suit the present state: HTTP 409."""
