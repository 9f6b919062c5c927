"""The broker's address, and the Celery settings that the server and its workers must share."""

import os
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from maskbench_core.errors import BadInputError

if TYPE_CHECKING:
    from celery import Celery

_KEY = "MASKBENCH_BROKER_URL"
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
#: What a URL may repeat, and not change.
_VERIFICATION = {"ssl_cert_reqs": ("required", "cert_required"), "ssl_check_hostname": ("true",)}
_OPTIONS = {"redis": (), "rediss": (*_TLS_FILES, *_VERIFICATION), "redis+socket": ("virtual_host",)}
#: Celery and kombu prefer these variables to their settings, and read some when they are imported.
_FOREIGN_PREFIXES = ("CELERY_", "KOMBU_", "FORKED_BY_MULTIPROCESSING")
_MAX_REASON_CHARACTERS = 200


@dataclass(frozen=True)
class Broker:
    url: str = field(repr=False)
    password: str = field(repr=False)
    #: Where it is, without credentials.
    label: str
    #: The files that TLS needs, or None without TLS.
    tls_files: dict[str, str] | None

    @classmethod
    def at(cls, url: str) -> Self:
        """No error quotes the URL, since a password may be anywhere in a mistyped one."""
        malformed = BadInputError("is not a URL like redis://:password@host:6379/0", key=_KEY)
        try:
            parts = urlsplit(url)
            is_tcp = bool(parts.hostname and parts.port != 0 and re.fullmatch(r"(/\d*)?", parts.path))
        except ValueError:
            raise malformed from None
        is_socket = parts.scheme == "redis+socket"
        if parts.scheme not in _OPTIONS or parts.fragment or not (parts.path if is_socket else is_tcp):
            raise malformed
        # kombu would take what follows for a second broker, of any kind.
        if ";" in url:
            raise BadInputError("names one broker; write a ; in its password as %3B", key=_KEY)
        options = dict(parse_qsl(parts.query, keep_blank_values=True))
        _check_options(parts.scheme, options)
        files = {name: options[name] for name in _TLS_FILES if name in options}
        return cls(
            # TLS options in the URL would replace all of ours.
            url=url if is_socket else url.partition("?")[0],
            password=parts.password or "",
            label=f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}",
            tls_files=files if parts.scheme == "rediss" else None,
        )

    def failure(self, error: BaseException) -> str:
        """One line for logs and for other users. Redis may quote the password in its answer."""
        reason = str(error) or type(error).__name__
        if self.password:
            reason = reason.replace(self.password, "***").replace(unquote(self.password), "***")
        reason = reason.partition("\n")[0][:_MAX_REASON_CHARACTERS].rstrip(". ")
        return f"cannot use the broker {self.label}: {reason}"

    def celery_app(self) -> "Celery":
        """Takes Celery's own variables out of the environment, so call it before Celery is imported."""
        for name in [name for name in os.environ if name.startswith(_FOREIGN_PREFIXES)]:
            del os.environ[name]
        from celery import Celery

        app = Celery("maskbench", broker=self.url, set_as_current=False, fixups=[])
        verified = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
        app.conf.update(
            accept_content=["json"],
            task_ignore_result=True,
            worker_enable_remote_control=False,
            worker_hijack_root_logger=False,
            broker_use_ssl=self.tls_files is not None and self.tls_files | verified,
            broker_connection_retry_on_startup=True,
            broker_channel_error_retry=True,
            broker_transport_options={
                # A lost message is replaced, and an acknowledgement that fails would block the next one.
                "ack_emulation": False,
                "socket_connect_timeout": 3,
                "socket_timeout": 3,
                "socket_keepalive": True,
                "max_retries": 0,
            },
        )
        return app


def _check_options(scheme: str, options: dict[str, str]) -> None:
    allowed = _OPTIONS[scheme]
    if any(name not in allowed for name in options):
        known = f"only the options {', '.join(allowed)}" if allowed else "no options; TLS is rediss://"
        raise BadInputError(f"{scheme}:// takes {known}", key=_KEY)
    for name, value in options.items():
        if name in _VERIFICATION and value.lower() not in _VERIFICATION[name]:
            raise BadInputError(
                f"{name} cannot turn verification off; name a private authority with ?ssl_ca_certs=FILE",
                key=_KEY,
            )
        if name in _TLS_FILES and not Path(value).is_file():
            raise BadInputError(f"{name} names no file", key=_KEY)
