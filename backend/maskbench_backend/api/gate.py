"""What every request passes before its body is read: Host, Origin, account or token, and size."""

import re
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from maskbench_backend.api.peers import is_own_account
from maskbench_backend.api.problems import UNAVAILABLE, Refusal, problem_response
from maskbench_backend.models import Session
from maskbench_backend.services import tokens
from maskbench_backend.services.context import Service
from maskbench_core.reading.limits import MAX_CONFIG_BYTES, MAX_TOTAL_FILE_BYTES
from maskbench_core.records.messages import API_PREFIX, is_loopback

SESSION_COOKIE = "maskbench_session"
#: A config with its files in base64.
MAX_UPLOAD_BYTES = MAX_TOTAL_FILE_BYTES * 4 // 3 + 2 * MAX_CONFIG_BYTES
MAX_REPORT_BYTES = 128 << 20
#: Holds the 10,000 numbers of the dashboard's fullest page.
MAX_FIGURE_BYTES = 4 << 20
#: GitHub and GitLab both send up to 25 MB, which in GitLab's source is 25 MiB.
MAX_WEBHOOK_BYTES = 25 << 20
#: It checks a signature of its own.
_WEBHOOK = re.compile(rf"{API_PREFIX}/projects/[^/]+/webhook")
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP", "Via")
_NO_TOKEN = "this server needs a token; its admin makes one with `maskbench token create`"
_OTHER_ACCOUNT = (
    "this server needs a token, since it does not recognise you as the account that started it; "
    "that account makes one with `maskbench token create NAME`"
)

_HEADERS = {
    # Plotting libraries put <style> inside their SVG, and exports go through blob: and data: URLs.
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
        "font-src 'self' data:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _host_name(header: str) -> str:
    return header.partition("]")[0] if header.startswith("[") else header.partition(":")[0]


def _bearer(request: Request) -> str | None:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def presented_secret(request: Request) -> str | None:
    return _bearer(request) or request.cookies.get(SESSION_COOKIE)


def _check_origin(request: Request) -> None:
    """A page of another site can make a browser send requests here, but not hide where it is from."""
    origin = request.headers.get("origin")
    try:
        is_own = origin is None or urlsplit(origin).netloc.lower() == request.headers.get("host", "").lower()
    except ValueError:
        is_own = False
    if not is_own:
        raise Refusal(403, "requests from pages of other sites are refused", "Origin")


def _check_local(request: Request) -> None:
    """A name that merely resolves to this machine, or a proxy, would open the server to others."""
    remedy = "to share this server, start it with --require-token"
    if not is_loopback(_host_name(request.headers.get("host", ""))):
        raise Refusal(403, f"this server answers only to localhost; {remedy}", "Host")
    for header in _PROXY_HEADERS:
        if header in request.headers:
            raise Refusal(403, f"this server does not answer through a proxy; {remedy}", header)


def _body_limit(path: str, session: Session | None) -> int:
    scopes = session.scopes if session else []
    if path == f"{API_PREFIX}/worker/finish" and "worker" in scopes:
        return MAX_REPORT_BYTES
    if _WEBHOOK.fullmatch(path):
        return MAX_WEBHOOK_BYTES
    if path.startswith(f"{API_PREFIX}/reports/"):
        return MAX_FIGURE_BYTES
    if path.startswith(f"{API_PREFIX}/projects") and "admin" in scopes:
        return MAX_UPLOAD_BYTES
    return (
        MAX_UPLOAD_BYTES
        if path.startswith((f"{API_PREFIX}/jobs", f"{API_PREFIX}/configs"))
        else MAX_CONFIG_BYTES
    )


def too_large(limit: int) -> Refusal:
    return Refusal(413, f"is larger than the limit of {limit:,} bytes", "body")


class Gate:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        received = 0

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise too_large(limit)
            return message

        request = Request(scope)
        try:
            request.state.session = await self._admit(request)
            limit = _body_limit(scope["path"], request.state.session)
            length = request.headers.get("content-length", "")
            if length.isdecimal() and int(length[:30]) > limit:
                raise too_large(limit)
        except (Refusal, *UNAVAILABLE) as error:
            await problem_response(request, error)(scope, receive, send_with_headers)
            return
        await self._app(scope, receive_within_limit, send_with_headers)

    async def _admit(self, request: Request) -> Session | None:
        """Who is asking, or None on the routes that are open to all."""
        path = request.scope["path"]
        is_shared = self._service.settings.require_token
        if not is_shared:
            _check_local(request)
            _check_origin(request)
            if is_own_account(request.scope.get("client"), request.scope.get("server")):
                return Session(name=None, scopes=list(tokens.SCOPES), token_required=False)
        elif _bearer(request) is None:
            _check_origin(request)
        if path == f"{API_PREFIX}/health" or not path.startswith("/api/"):
            return None
        if request.method == "POST" and _WEBHOOK.fullmatch(path):
            return None
        secret = presented_secret(request)
        if not secret:
            raise Refusal(401, _NO_TOKEN if is_shared else _OTHER_ACCOUNT, "Authorization")
        token = await run_in_threadpool(tokens.authenticate, self._service.database, secret)
        if token is None:
            reason = await run_in_threadpool(tokens.why_refused, self._service.database, secret)
            raise Refusal(401, reason, "Authorization" if _bearer(request) else "Cookie")
        return Session(name=token.name, scopes=token.scopes, token_required=True)
