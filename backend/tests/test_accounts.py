"""On loopback, only the server's own account needs no token."""

import json
import os
import socket
import struct
import subprocess
import sys

import pytest

from backend.tests.git.hosts import OTHER_UID
from backend.tests.support import OWN_CODE, serving, spec, submit
from maskbench_backend.api import peers
from maskbench_backend.services import tokens

_CLIENT = """
import encodings.idna, http.client, json, os, sys
uid, host, port, requests = json.load(sys.stdin)
os.setuid(uid)
replies = []
for method, path, body, headers in requests:
    connection = http.client.HTTPConnection(host, port)
    headers |= {"Content-Type": "application/json", "Host": "localhost"}
    connection.request(method, "/api/v1/" + path, body and json.dumps(body), headers)
    reply = connection.getresponse()
    replies.append((reply.status, json.load(reply)))
json.dump(replies, sys.stdout)
"""


@pytest.fixture
def as_stranger(monkeypatch):
    """Sends requests from a second account. Without root, the server takes itself for that account."""

    def send(api, *requests, host="127.0.0.1"):
        uid = os.geteuid() or OTHER_UID
        with monkeypatch.context() as patch:
            if os.geteuid():
                patch.setattr(os, "geteuid", lambda: OTHER_UID)
            given = json.dumps([uid, host, api.base_url.port, requests])
            return json.loads(
                subprocess.check_output([sys.executable, "-c", _CLIENT], input=given, text=True)
            )

    return send


def bearer(service, scope):
    return {"Authorization": f"Bearer {tokens.create_token(service.database, scope, [scope])}"}


def test_another_account_needs_a_token_even_to_read(api, as_stranger, tmp_path):
    *refusals, guess, health = as_stranger(
        api,
        ("POST", "jobs", OWN_CODE, {}),
        ("POST", "projects", {"url": str(tmp_path)}, {}),
        *(("GET", path, None, {}) for path in ("jobs", "results/export", "metrics", "session")),
        ("GET", "jobs", None, {"Authorization": "Bearer mb_guess"}),
        ("GET", "health", None, {}),
    )
    for status, problem in refusals:
        assert (status, "`maskbench token create NAME`" in problem["message"]) == (401, True)
    assert (guess[0], health[0], health[1]["token_required"]) == (401, 200, True)
    assert api.get("jobs").json()["items"] == []
    assert not api.get("health").json()["token_required"]
    # A cookie that another server on localhost has set does not lock its owner out.
    assert api.post("jobs", json=OWN_CODE, headers={"Cookie": "maskbench_session=old"}).status_code == 201


def test_a_token_gives_another_account_its_scopes(service, api, as_stranger, tmp_path):
    reader, submitter = bearer(service, "read"), bearer(service, "submit")
    replies = as_stranger(
        api,
        ("GET", "jobs", None, reader),
        ("POST", "jobs", OWN_CODE, reader),
        ("POST", "projects", {"url": str(tmp_path)}, submitter),
        ("POST", "jobs", OWN_CODE, submitter),
    )
    assert [status for status, _ in replies] == [200, 403, 403, 201]
    assert replies[-1][1]["submitted_by"] == "submit"


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


ADDRESSES = [("127.0.0.1", "127.0.0.1"), ("127.0.0.2", "127.0.0.2")]
ADDRESSES += [
    ("::1", "::1"),
    ("127.0.0.1", "::ffff:127.0.0.1"),
    ("::ffff:127.0.0.1", "127.0.0.1"),
] * has_ipv6()


@pytest.mark.parametrize(("bound", "called"), ADDRESSES)
def test_accounts_are_told_apart_on_every_kind_of_address(new_service, as_stranger, bound, called):
    assert peers.recognises_own_account(bound)
    with serving(new_service("sqlite"), bound) as api:
        assert as_stranger(api, ("GET", "jobs", None, {}), host=called)[0][0] == 401
        url = api.base_url.copy_with(host=called).join("jobs")
        assert api.get(url, headers={"Host": "localhost"}).status_code == 200


@pytest.mark.parametrize("ending", ["closed", "reset", "reset, and a listener in its place"])
def test_a_socket_that_has_closed_is_nobodys(ending):
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.socket() as client,
        socket.socket() as heir,
    ):
        client.bind(("127.0.0.1", 0))
        client.connect(listener.getsockname())
        accepted, peer = listener.accept()
        with accepted:
            client.shutdown(socket.SHUT_WR)
            assert peers.peer_account(peer, listener.getsockname()) == os.geteuid()
            if ending != "closed":
                client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            client.close()
            if "listener" in ending:
                heir.bind(peer)
                heir.listen()
            assert peers.peer_account(peer, listener.getsockname()) is None


def test_the_uid_that_a_user_namespace_gives_to_strangers_is_nobodys(monkeypatch):
    assert peers.recognises_own_account("127.0.0.1")
    monkeypatch.setattr(peers, "_ambiguous_uid", os.geteuid)
    assert not peers.recognises_own_account("127.0.0.1")


def test_where_the_kernel_does_not_tell_everyone_needs_a_token(service, api, monkeypatch):
    monkeypatch.delattr(socket, "AF_NETLINK")
    monkeypatch.setattr(peers.sys, "platform", "darwin")
    submit(service, [spec()])
    assert api.get("jobs").status_code == 401
    assert api.post("session", headers=bearer(service, "read")).json()["name"] == "read"
    with api.stream("GET", "jobs/1/events") as response:
        tokens.revoke_token(service.database, "read")
        assert [line for line in response.iter_lines() if line.startswith("event")] == ["event: job"]


def test_the_own_token_lasts_until_it_is_revoked_or_lost(service, tmp_path):
    first = tokens.keep_own_token(service.database, file := tmp_path / "own")
    assert tokens.keep_own_token(service.database, file) == file.read_text().strip() == first
    assert file.stat().st_mode & 0o777 == 0o600
    tokens.revoke_token(service.database, "own")
    second = tokens.keep_own_token(service.database, file)
    file.unlink()
    third = tokens.keep_own_token(service.database, file)
    assert [tokens.authenticate(service.database, secret) for secret in (first, second)] == [None, None]
    assert "admin" in tokens.authenticate(service.database, third).scopes
