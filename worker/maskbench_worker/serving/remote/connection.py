"""HTTP to a maskbench server, with its errors as ours. Workers and the Python client share it."""

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
from pydantic import BaseModel

from maskbench_core.errors import BadInputError, CannotRunError
from maskbench_core.records.messages import API_PREFIX, AccessDeniedError, UnconfinedError, is_loopback

TOKEN_VARIABLE = "MASKBENCH_TOKEN"


class ServerAwayError(CannotRunError):
    """The server or its database cannot be reached, which may pass."""


def _api_url(server: str) -> httpx.URL:
    typed = server.strip().rstrip("/").removesuffix(API_PREFIX)
    try:
        url = httpx.URL((typed if "://" in typed else f"http://{typed}") + API_PREFIX)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.query or (url.port or 0) > 65535:
        raise BadInputError("is not a URL like http://host:8000", key="--server")
    if url.userinfo:
        raise BadInputError(f"cannot hold a password; put the token in {TOKEN_VARIABLE}", key="--server")
    return url


def _trusted_authorities() -> ssl.SSLContext:
    """Apart from the client, which on loopback ignores the environment, and so would SSL_CERT_FILE."""
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        raise BadInputError(f"names no usable certificates: {error}", key="SSL_CERT_FILE") from None


class ApiConnection:
    """Safe to share between threads. Without `token`, it takes the one in MASKBENCH_TOKEN."""

    def __init__(self, server: str, token: str | None = None, timeout: float = 60) -> None:
        url = _api_url(server)
        self.server = str(url).removesuffix(API_PREFIX)
        token = (token or os.environ.get(TOKEN_VARIABLE, "")).strip()
        if not (token.isascii() and token.isprintable()):
            raise BadInputError("has characters that no token has", key=TOKEN_VARIABLE)
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            # Shorter than the server's keep-alive, so that no request meets a closing connection.
            limits=httpx.Limits(keepalive_expiry=2),
            timeout=httpx.Timeout(timeout, connect=5),
            trust_env=not is_loopback(url.host),
            verify=_trusted_authorities() if url.scheme == "https" else True,
        )

    def close(self) -> None:
        self._http.close()

    @contextmanager
    def stream(
        self, method: str, path: str, body: BaseModel | None = None, **options: Any
    ) -> Iterator[httpx.Response]:
        if body is not None:
            options["content"] = body.model_dump_json(exclude_defaults=True)
            options["headers"] = {"Content-Type": "application/json", **options.get("headers", {})}
        try:
            with self._http.stream(method, path, **options) as response:
                if not response.is_success:
                    response.read()
                    raise self._error(response)
                yield response
        except httpx.RequestError as error:
            raise ServerAwayError(f"cannot reach {self.server}: {error or type(error).__name__}") from None

    def request(self, method: str, path: str, body: BaseModel | None = None, **options: Any) -> bytes:
        with self.stream(method, path, body, **options) as response:
            if response.headers.get("content-type", "").startswith("text/html"):
                raise CannotRunError(f"{self.server} is not the address of a maskbench server")
            return response.read()

    def _error(self, response: httpx.Response) -> Exception:
        status = response.status_code
        try:
            problem = response.json()
            message, field = str(problem["message"]), problem["field"]
        except (ValueError, KeyError, TypeError):
            if status < 500:
                return CannotRunError(f"{self.server} answered {status}, and not as a maskbench server does")
            message, field = f"status {status}", None
        if status in (401, 403):
            hint = f" (it is read from {TOKEN_VARIABLE})" if field == "Authorization" else ""
            return AccessDeniedError(f"{self.server}: {message}{hint}")
        if status >= 500:
            return ServerAwayError(f"{self.server}: {message}")
        return UnconfinedError() if field == UnconfinedError.SETTING else BadInputError(message, key=field)
