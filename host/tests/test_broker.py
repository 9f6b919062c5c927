"""Broker URLs. Nothing here connects."""

import ssl

import pytest

from maskbench_core.errors import BadInputError
from maskbench_host.broker import Broker


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("amqp://:hunter2@broker.test", "is not a URL like"),
        ("redis://:hunter2@/0", "is not a URL like"),
        ("redis://:hunter2/x@broker.test/0", "is not a URL like"),
        ("redis://me:12/hunter2@broker.test/0", "is not a URL like"),
        ("redis://me:12#hunter2@broker.test/0", "is not a URL like"),
        ("rediss://:hunter2@a.test;redis://:hunter2@b.test", "is not a URL like"),
        ("rediss://:hunter2;x@broker.test/0", "%3B"),
        ("redis://:hunter2@broker.test/0?ssl_cert_reqs=required", "TLS is rediss://"),
        ("rediss://:hunter2@broker.test/0?transport=redis", "only the options"),
        ("rediss://:hunter2@broker.test/0?ssl_cert_reqs=none", "cannot turn verification off"),
        ("rediss://:hunter2@broker.test/0?ssl_cert_reqs=CERT_OPTIONAL", "cannot turn verification off"),
        ("rediss://:hunter2@broker.test/0?ssl_check_hostname=false", "cannot turn verification off"),
        ("rediss://:hunter2@broker.test/0?ssl_ca_certs=missing.pem", "names no file"),
    ],
)
def test_a_bad_or_unsafe_url_is_refused_without_its_password(url, words):
    with pytest.raises(BadInputError, match=words) as refusal:
        Broker.at(url)
    assert "MASKBENCH_BROKER_URL" in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("option", ["", "ssl_cert_reqs=CERT_REQUIRED", f"ssl_certfile={__file__}"])
def test_no_option_displaces_the_verification(option):
    app = Broker.at(f"rediss://broker.test/0?{option}").celery_app()
    for connection in (app.connection_for_read(), app.connection_for_write()):
        assert connection.ssl["ssl_cert_reqs"] == ssl.CERT_REQUIRED
        assert connection.ssl["ssl_check_hostname"] is True
        assert ("ssl_certfile" in connection.ssl) == ("ssl_certfile" in option)


def test_a_socket_is_a_broker_too():
    assert (
        Broker.at("redis+socket://:hunter2@/run/r.sock?virtual_host=2").label == "redis+socket:///run/r.sock"
    )


def test_a_failure_never_shows_the_password():
    broker = Broker.at("redis://me:hunter%402@broker.test:7000/1")
    failure = broker.failure(OSError("unknown command 'HELLO' with 'hunter@2' or hunter%402.\nmore"))
    assert (
        failure
        == "cannot use the broker redis://broker.test:7000/1: unknown command 'HELLO' with '***' or ***"
    )
    assert "hunter" not in repr(broker)
