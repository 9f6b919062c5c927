"""Health, metrics, signing in, and what an admin may do."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from maskbench_backend.api.dependencies import Caller, TheService, scoped_router
from maskbench_backend.api.gate import SESSION_COOKIE, presented_secret
from maskbench_backend.api.problems import Refusal, problems
from maskbench_backend.api.routes.runs import media
from maskbench_backend.models import Health, Pruned, Session, Token
from maskbench_backend.services import health, metrics, pruning, tokens
from maskbench_core.records.messages import API_PREFIX

_SESSION_SECONDS = 30 * 24 * 3600

public = APIRouter(tags=["system"], responses=problems(403, 503))
reading = scoped_router("read", "system")
administering = scoped_router("admin", "admin")


@public.get("/health")
def get_health(
    service: TheService,
    request: Request,
    strict: Annotated[bool, Query(description="Answer 503 in place of `degraded`, for a monitor")] = False,
) -> Health:
    """Needs no token. 503 while the database is away.

    Trouble with the broker or a worker is `degraded` and still 200, since no restart of the server mends it.
    """
    found = health.health(service, token_required=request.state.session is None)
    if strict and found.problems:
        raise Refusal(503, "; ".join(found.problems))
    return found


@reading.get("/metrics", response_class=Response, responses=media("Prometheus metrics", "text/plain"))
def get_metrics(service: TheService) -> Response:
    return Response(metrics.exposition(service), media_type="text/plain; version=0.0.4")


@reading.get("/session")
def get_session(caller: Caller) -> Session:
    """Who the caller is. 401 means that the dashboard must sign in."""
    return caller


@reading.post("/session")
def sign_in(caller: Caller, request: Request, response: Response) -> Session:
    """Trades the token in `Authorization` for a cookie, which event streams and downloads carry too."""
    if caller.token_required:
        is_https = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
        response.set_cookie(
            SESSION_COOKIE,
            presented_secret(request) or "",
            max_age=_SESSION_SECONDS,
            path=API_PREFIX,
            secure=is_https,
            httponly=True,
            samesite="strict",
        )
    return caller


@reading.delete("/session", status_code=204)
def sign_out(response: Response) -> None:
    response.delete_cookie(SESSION_COOKIE, path=API_PREFIX, httponly=True, samesite="strict")


@administering.get("/tokens")
def list_tokens(service: TheService) -> list[Token]:
    return tokens.list_tokens(service.database)


@administering.delete("/tokens", status_code=204, responses=problems(404))
def revoke_token(service: TheService, name: Annotated[str, Query(max_length=200)]) -> None:
    tokens.revoke_token(service.database, name)


@administering.post("/artifacts/prune")
def prune_artifacts(
    service: TheService, older_than_days: Annotated[float, Query(ge=0, le=100_000)], dry_run: bool = False
) -> Pruned:
    """Deletes the artifacts of old runs. Their results and logs stay."""
    return pruning.prune(service.database, older_than_days, dry_run=dry_run)


@reading.get("/openapi.json")
def get_openapi(request: Request) -> dict[str, Any]:
    """This document."""
    document: dict[str, Any] = request.app.openapi()
    return document
