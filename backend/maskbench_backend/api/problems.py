"""Every error leaves as a `Problem` in JSON."""

import logging
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from sqlalchemy.exc import InterfaceError, OperationalError, TimeoutError
from starlette.exceptions import HTTPException

from maskbench_backend.errors import ConflictError, NotFoundError
from maskbench_backend.models import Problem
from maskbench_backend.store.database import storable
from maskbench_core.errors import BadInputError, CannotRunError
from maskbench_core.reading.text import message_of
from maskbench_core.records.messages import UnconfinedError

_log = logging.getLogger(__name__)
_MEANINGS = {
    400: "The body cannot be read",
    401: "The token is missing, unknown or revoked",
    403: "The token lacks the scope, or the Host or Origin is foreign",
    404: "There is no such thing",
    409: "The request does not suit the present state",
    413: "The body is too large",
    415: "The body has the wrong content type",
    422: "The named field is wrong",
    503: "The database cannot be reached",
}


class Refusal(HTTPException):
    def __init__(self, status: int, message: str, field: str | None = None) -> None:
        super().__init__(status, message, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
        self.field = field


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Declares these errors in the OpenAPI document."""
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": _MEANINGS[status], "content": content} for status in statuses}


def _response(
    status: int, message: str, field: str | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    problem = Problem(message=storable(message), field=field and storable(field))
    return Response(problem.model_dump_json(), status, headers, "application/json")


def problem_response(_: Request | None, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _response(error.status_code, error.detail, getattr(error, "field", None), error.headers)
    if isinstance(error, BadInputError):
        status = 404 if isinstance(error, NotFoundError) else 409 if isinstance(error, ConflictError) else 422
        return _response(status, ": ".join(filter(None, (error.source, error.message))), error.key)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        where, *path = first["loc"]
        names = (
            path
            if where == "body" and first["type"] != "json_invalid"
            else path[:1]
            if where != "body"
            else []
        )
        is_unknown = first["type"] == "extra_forbidden"
        message = "is not a parameter of this route" if is_unknown else message_of(first)
        return _response(422, message, ".".join(map(str, names)) or where)
    if isinstance(error, UnconfinedError):
        return _response(422, str(error), error.SETTING)
    if isinstance(error, CannotRunError):
        return _response(503, str(error))
    if isinstance(error, UNAVAILABLE):
        _log.warning("the database failed: %s", str(getattr(error, "orig", error)).partition("\n")[0])
        return _response(503, "the database cannot be reached; try again")
    return _response(500, "the server failed; its log has the details")


UNAVAILABLE = (OperationalError, InterfaceError, TimeoutError)


def handle_problems(app: FastAPI) -> None:
    for kind in (
        HTTPException,
        BadInputError,
        CannotRunError,
        RequestValidationError,
        *UNAVAILABLE,
        Exception,
    ):
        app.add_exception_handler(kind, problem_response)
