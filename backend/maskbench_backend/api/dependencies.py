"""What routes ask for: the service, the caller's scope, ids and a config."""

import json
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request, Security
from fastapi.security import HTTPBearer
from starlette.concurrency import run_in_threadpool

from maskbench_backend.api.gate import too_large
from maskbench_backend.api.problems import Refusal, problems
from maskbench_backend.models import MAX_PAGE_SIZE, Scope, Session
from maskbench_backend.services.context import Service
from maskbench_core.errors import BadInputError
from maskbench_core.reading.limits import MAX_CONFIG_BYTES
from maskbench_core.reading.text import decode_text
from maskbench_core.sweeps.config import Config, parse_config, read_config

# Only describes the scheme in the OpenAPI document; the gate has read the token by now.
_BEARER = HTTPBearer(auto_error=False, scheme_name="token")
_TOML_TYPES = ("application/toml", "application/x-toml", "text/toml", "text/x-toml")

RowId = Annotated[int, Path(ge=0, le=1 << 53)]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE_SIZE)]
Cursor = Annotated[str | None, Query(max_length=2000, description="The `next` of the page before")]


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _session(request: Request) -> Session:
    session: Session = request.state.session
    return session


TheService = Annotated[Service, Depends(_service)]
Caller = Annotated[Session, Depends(_session)]


def _needs(scope: Scope) -> Callable[[Session], Awaitable[None]]:
    async def check(caller: Caller) -> None:
        if scope not in caller.scopes:
            raise Refusal(403, f"the token {caller.name!r} lacks the scope {scope!r}", "Authorization")

    return check


def scoped_router(scope: Scope, tag: str) -> APIRouter:
    """For the routes that need this scope."""
    return APIRouter(
        tags=[tag],
        dependencies=[Depends(_needs(scope)), Security(_BEARER, scopes=[scope])],
        responses=problems(401, 403, 422, 503),
    )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise BadInputError("is given twice", key=key[:80])
        table[key] = value
    return table


def _from_json(body: bytes) -> Config:
    try:
        raw = json.loads(decode_text(body, None), object_pairs_hook=_without_repeats)
        # JSON can spell what no text or number can hold: half a surrogate pair, or NaN.
        json.dumps(raw, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError) as error:
        raise BadInputError(f"is not valid JSON: {error}", key="body") from None
    return parse_config(raw)


async def _config(request: Request) -> Config:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind not in ("application/json", *_TOML_TYPES):
        raise Refusal(415, "must be application/json or application/toml", "Content-Type")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if kind in _TOML_TYPES and len(body) > MAX_CONFIG_BYTES:
            raise too_large(MAX_CONFIG_BYTES)
    try:
        return await run_in_threadpool(read_config if kind in _TOML_TYPES else _from_json, bytes(body))
    except BadInputError as error:
        error.key = error.key or "body"
        raise


ConfigBody = Annotated[Config, Depends(_config)]
#: The options of a route that takes a `ConfigBody`.
TAKES_CONFIG: dict[str, Any] = {
    "responses": problems(413, 415),
    "openapi_extra": {
        "requestBody": {
            "required": True,
            "content": {
                "application/json": {"schema": {"$ref": "#/components/schemas/ConfigInput"}},
                "application/toml": {"schema": {"type": "string"}},
            },
        }
    },
}
