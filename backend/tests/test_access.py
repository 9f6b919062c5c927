import re

import pytest
from sqlalchemy import select

from backend.tests.support import OWN_CODE, serving, spec, submit, variation
from maskbench_backend.api.app import Api
from maskbench_backend.services import tokens
from maskbench_backend.store import tables
from maskbench_core.errors import BadInputError

GRANTS = {"read": {"read"}, "submit": {"read", "submit"}, "worker": {"worker"}, "admin": set(tokens.SCOPES)}
SUBMITS = re.compile(r"/jobs|/calibrations|.*/(cancel|retry|sync|accept|reopen|check)")


def needed_scope(method, path):
    if path.startswith("/worker/"):
        return "worker"
    if path in ("/tokens", "/artifacts/prune") or (
        method != "get" and path in ("/projects", "/projects/{project}")
    ):
        return "admin"
    return "submit" if method == "post" and SUBMITS.fullmatch(path) else "read"


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


@pytest.fixture
def shared(service):
    with serving(variation(service, require_token=True)) as client:
        yield client


@pytest.mark.parametrize("kind", ["sqlite", pytest.param("postgresql", marks=pytest.mark.full)])
def test_every_route_but_health_refuses_a_missing_or_wrong_token(service, shared):
    secrets = {scope: tokens.create_token(service.database, scope, [scope]) for scope in GRANTS}
    revoked = tokens.create_token(service.database, "former", ["admin"])
    tokens.revoke_token(service.database, "former")
    paths = {path.removeprefix("/api/v1"): item for path, item in Api().openapi()["paths"].items()}
    assert shared.get("health").json()["token_required"]
    del paths["/health"]
    # It takes a signature in place of a token.
    assert shared.post("projects/1/webhook").status_code == 401
    del paths["/projects/{project}/webhook"]
    assert len(paths) > 30

    for path, operations in paths.items():
        for method, operation in operations.items():
            scope, url = needed_scope(method, path), re.sub(r"{\w+}", "1", path)
            assert operation["security"] == [{"token": [scope]}], (method, path)
            for headers in (
                {},
                bearer("mb_guess"),
                bearer(revoked),
                {"Cookie": f"maskbench_session={revoked}"},
            ):
                assert shared.request(method, url, headers=headers).status_code == 401, (method, path)
            for name, secret in secrets.items():
                status = shared.request(method, url, headers=bearer(secret)).status_code
                shared.cookies.clear()
                assert status == 403 if scope not in GRANTS[name] else status not in (401, 403), (
                    method,
                    path,
                )


def test_only_a_tokens_hash_is_stored(service):
    secret = tokens.create_token(service.database, "ada", ["submit"])
    with service.database.read() as connection:
        assert secret[3:] not in str(connection.execute(select(tables.tokens)).all())
    assert tokens.authenticate(service.database, secret).scopes == ["read", "submit"]
    for name, scopes, message in [
        ("ada", ["read"], "exists"),
        ("a\nb", ["read"], "one line"),
        ("b", ["red"], "'read'"),
    ]:
        with pytest.raises(BadInputError, match=message):
            tokens.create_token(service.database, name, scopes)


def test_a_worker_token_from_the_environment_replaces_the_one_before(service):
    for secret in ("a" * 32, "b" * 32, "b" * 32, "a" * 32):
        tokens.adopt_worker_token(service.database, secret)
    assert tokens.authenticate(service.database, "a" * 32) is None
    tokens.adopt_worker_token(service.database, "c" * 32)
    assert [token.revoked_at is None for token in tokens.list_tokens(service.database)] == [
        False,
        False,
        True,
    ]
    assert tokens.authenticate(service.database, "c" * 32).scopes == ["worker"]


def test_the_dashboard_signs_in_with_a_cookie_that_other_sites_cannot_use(service, shared):
    secret = tokens.create_token(service.database, "ada", ["submit"])
    cookie = shared.post("session", headers=bearer(secret)).headers["set-cookie"].lower()
    assert "httponly" in cookie
    assert "samesite=strict" in cookie
    assert shared.get("session").json()["name"] == "ada"
    own_origin = {"Origin": f"http://{shared.base_url.netloc.decode()}"}
    assert shared.post("jobs", json=OWN_CODE, headers=own_origin).json()["submitted_by"] == "ada"
    assert shared.post("jobs/1/cancel", headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
    assert shared.get("results/export").status_code == 200
    shared.delete("session")
    assert shared.get("session").status_code == 401


def test_revoking_a_token_ends_its_event_stream(service, shared):
    submit(service, [spec()])
    secret = tokens.create_token(service.database, "ada", ["read"])
    admin = bearer(tokens.create_token(service.database, "root", ["admin"]))
    with shared.stream("GET", "jobs/1/events", headers=bearer(secret)) as response:
        assert shared.delete("tokens?name=ada", headers=admin).status_code == 204
        assert [line for line in response.iter_lines() if line.startswith("event")] == ["event: job"]


def test_idempotency_keys_belong_to_their_token(service, shared):
    for number, name in enumerate(("ada", "bob"), 1):
        headers = bearer(tokens.create_token(service.database, name, ["submit"])) | {"Idempotency-Key": "1"}
        assert shared.post("jobs", json=OWN_CODE, headers=headers).json()["id"] == number


def test_without_tokens_no_web_page_or_proxy_gets_in(api):
    for name, value in [
        ("Host", "rebound.example"),
        ("Host", "localhost.example:8000"),
        ("Host", "127.0.0.1.example"),
        ("Origin", "https://site.example"),
        ("Origin", "http://127.0.0.1:1"),
        ("Origin", "null"),
        ("Origin", "http://["),
        ("X-Forwarded-For", "192.0.2.1"),
        ("X-Forwarded-Host", "site.example"),
        ("X-Forwarded-Proto", "https"),
        ("X-Real-IP", "192.0.2.1"),
        ("Forwarded", "for=192.0.2.1"),
        ("Via", "1.1 proxy"),
    ]:
        for response in (
            api.post("jobs", json=OWN_CODE, headers={name: value}),
            api.get("jobs", headers={name: value}),
        ):
            assert (response.status_code, response.json()["field"]) == (403, name)
    assert api.get("jobs").json()["items"] == []
    for host in ("localhost:5173", "[::1]:8000", "127.0.0.1"):
        assert (
            api.post("jobs", json=OWN_CODE, headers={"Host": host, "Origin": f"http://{host}"}).status_code
            == 201
        )
