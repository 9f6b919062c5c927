"""Finds debug probes, and never waits for one."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from typing import Any

from pyocd.core import exceptions
from pyocd.core.session import Session
from pyocd.probe.aggregator import DebugProbeAggregator
from pyocd.probe.tcp_client_probe import TCPClientProbe
from pyocd.utility.sockets import ClientSocket

from maskbench_core.chips.boards import VIRTUAL_PREFIX, BoardError
from maskbench_core.errors import BadInputError
from maskbench_worker.targets.board.virtual.options import VENDOR
from maskbench_worker.targets.board.virtual.plugin import VirtualProbe

REMOTE_PREFIX = "remote:"
NO_PROBE = (
    "no debug probe is attached. On Linux, pyOCD's udev rules must be installed for it to be seen; "
    "to try the path without a board, use the virtual probe of your profile, "
    "as in --profile stm32f407 --probe virtual:stm32f407"
)
_CONNECT_SECONDS = 3
_ANSWER_SECONDS = 10
_SAFE_OPTIONS = {
    # On by default, and erases a locked chip.
    "auto_unlock": False,
    "chip_erase": "sector",
    "no_config": True,
    "hide_programming_progress": True,
    # The core is left as it is: halted after a run, and running after a look at it.
    "resume_on_disconnect": False,
    # pyOCD polls until the core is back in any case.
    "reset.post_delay": 0.01,
}

Probe = Any


class _BoundedSocket(ClientSocket):  # type: ignore[misc]
    """pyOCD's own reads for ever from a server that has gone or fallen silent."""

    def read(self, packet_size: int | None = None) -> bytes:
        deadline = time.monotonic() + _ANSWER_SECONDS
        while self._socket and time.monotonic() < deadline:
            with suppress(TimeoutError):
                if data := super().read(packet_size):
                    return bytes(data)
                raise exceptions.ProbeDisconnected("the probe server closed the connection")
        # Or each step of the clean-up would wait as long again.
        self.close()
        raise exceptions.ProbeDisconnected(f"the probe server did not answer for {_ANSWER_SECONDS} s")

    @property
    def peer(self) -> str:
        return "{}:{}".format(*self._socket.getpeername())

    def write(self, data: bytes) -> None:
        if self._socket is None:
            raise exceptions.ProbeDisconnected("the connection to the probe server is closed")
        super().write(data)


class _RemoteProbe(TCPClientProbe):  # type: ignore[misc]
    def __init__(self, address: str) -> None:
        super().__init__(address)
        self._socket = _BoundedSocket(*self._extract_address(address), timeout=_CONNECT_SECONDS)

    # The server never frees the lock of a client that was killed, and our lease does its work.
    def lock(self) -> None:
        pass

    def unlock(self) -> None:
        pass

    def id_at_server(self) -> str:
        self.open()
        try:
            self.peer = self._socket.peer
            return str(self._read_property("unique_id"))
        finally:
            self.close()


@contextmanager
def safe_session(probe: Probe | None, **options: object) -> Iterator[Any]:
    """Not yet open. pyOCD runs any script in its project folder, so that is an empty one."""
    with tempfile.TemporaryDirectory(prefix="maskbench-") as empty:
        # Making a session changes the working directory.
        with chdir("."):
            session = Session(probe, options={**_SAFE_OPTIONS, **options, "project_dir": empty})
        yield session


def attached_probes(unique_id: str | None = None) -> list[Probe]:
    # Some drivers ask for the current session, and would get one for the working directory.
    with safe_session(None):
        try:
            return list(DebugProbeAggregator.get_all_connected_probes(unique_id))
        except (exceptions.ProbeError, OSError) as error:
            raise BoardError(f"cannot list the probes: {error}", "not_set_up") from None
        except exceptions.Error as error:
            raise BadInputError(str(error), key="--probe") from None


def find_probe(typed: str) -> Probe:
    """By its whole id, and never by a part, which tomorrow might match another board."""
    kind, _, rest = typed.partition(":")
    if f"{kind.lower()}:" == VIRTUAL_PREFIX:
        return VirtualProbe(rest)
    if f"{kind.lower()}:" == REMOTE_PREFIX:
        host, colon, port = rest.partition(":")
        if not host or (colon and not (port.isdecimal() and 0 < int(port) < 1 << 16)):
            raise BadInputError(f"expected remote:HOST or remote:HOST:PORT, not {typed!r}", key="--probe")
        return _RemoteProbe(rest)
    similar = attached_probes(typed)
    for probe in similar:
        if probe.unique_id.lower() == (rest or kind).lower():
            return probe
    others = ", ".join(probe.unique_id for probe in similar or attached_probes())
    raise BoardError(
        f"the probe {typed} is not attached" + f" (attached: {others})" * bool(others), "missing"
    )


def physical_id(probe: Probe) -> str:
    """The same however the probe is reached."""
    if not isinstance(probe, _RemoteProbe):
        return str(probe.unique_id)
    try:
        found = probe.id_at_server()
    except (OSError, ValueError, exceptions.Error) as error:
        raise BoardError(f"no probe answers at {probe.unique_id}: {error}", "missing") from None
    # Each process has virtual chips of its own.
    return f"{found} at {probe.peer}" if found.startswith(VIRTUAL_PREFIX) else found


def is_virtual(probe: Probe) -> bool:
    """Also behind a server, once it is open."""
    return bool(probe.vendor_name == VENDOR)
