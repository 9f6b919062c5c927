"""What a worker and the queue say to each other, in one process or over HTTP."""

import hashlib
import ipaddress
from typing import Annotated, Protocol

from pydantic import Base64Bytes, Field, StringConstraints

from maskbench_core.chips.boards import BoardStatus
from maskbench_core.errors import CannotRunError
from maskbench_core.model import Record
from maskbench_core.records.results import Outcome, Result
from maskbench_core.records.specs import RunSpec, ToolchainName
from maskbench_core.records.targets import BOARD_TARGETS, EMULATOR, TargetName

#: The Celery task that makes a worker claim a run.
RUN_TASK = "maskbench.run"
#: The one that shows a worker that the server's messages reach it.
PING_TASK = "maskbench.ping"
MAX_TROUBLE_CHARACTERS = 1000
ANY_TOOLCHAIN = "any"
API_PREFIX = "/api/v1"

Label = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]+$")]

RandomId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]
RowId = Annotated[int, Field(ge=1, le=1 << 53)]


class AccessDeniedError(CannotRunError):
    """The server refuses the token, so trying again is pointless."""


class UnconfinedError(CannotRunError):
    """Code that must be confined has no worker that can do that."""

    #: The API names this as the field at fault, by which a client tells the error from bad input.
    SETTING = "MASKBENCH_ALLOW_UNSANDBOXED"

    def __init__(self) -> None:
        super().__init__(
            "code from a commit, a bundle or the API is compiled only under bubblewrap or Landlock "
            "(Linux 5.13 or later), and no worker here has either. If you trust that code with the worker's "
            f"files, set {self.SETTING}=1 for the command or the server"
        )


class Route(Record):
    """What a run needs of a worker."""

    target: str
    toolchain: str = ANY_TOOLCHAIN
    #: The profile of the board, or empty for other targets.
    board: str = ""
    sandbox: bool = False
    #: A hash of the name of the only worker whose board may take it, or empty.
    pin: str = ""

    @classmethod
    def of(cls, spec: RunSpec, *, sandbox: bool) -> "Route":
        return cls(
            target=spec.target,
            toolchain=spec.toolchain or ANY_TOOLCHAIN,
            board=spec.profile if spec.runs_on.needs_board else "",
            sandbox=sandbox,
        )

    @classmethod
    def from_key(cls, key: str) -> "Route":
        target, toolchain, terms, board = key.split(".", 3)
        sandbox, _, pin = terms.partition("-")
        return cls(target=target, toolchain=toolchain, board=board, sandbox=sandbox == "sandbox", pin=pin)

    def pinned_to(self, worker: str | None) -> "Route":
        """Only a run on a board can be."""
        if worker is None or not self.board:
            return self
        return self.model_copy(update={"pin": hashlib.sha256(worker.encode()).hexdigest()[:16]})

    @property
    def key(self) -> str:
        terms = ("sandbox" if self.sandbox else "open") + (self.pin and f"-{self.pin}")
        return f"{self.target}.{self.toolchain}.{terms}.{self.board}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def broker_queue(fingerprint: str, route_key: str) -> str:
    return f"maskbench.{fingerprint[:16]}.{route_key}"


def ping_queue(worker_id: str) -> str:
    return f"maskbench.ping.{worker_id}"


class Offer(Record):
    """What a worker can run."""

    #: A hash of the worker's code and firmware.
    fingerprint: Label
    #: Versions by name.
    toolchains: dict[ToolchainName, Label] = {}
    #: The one that it uses where a run names none.
    default_toolchain: ToolchainName | None = None
    targets: Annotated[list[TargetName], Field(max_length=64)] = [EMULATOR.name]
    #: Profiles of the attached boards.
    boards: Annotated[list[Label], Field(max_length=64)] = []
    sandbox: bool = False
    #: The version of the Yosys that gives the rtl target its area.
    synthesiser: Label | None = None

    def routes(self) -> list[Route]:
        return [
            Route(target=target, toolchain=toolchain, board=board, sandbox=sandbox)
            for target in self.targets
            for board in (self.boards if target in BOARD_TARGETS else [""])
            for toolchain in (ANY_TOOLCHAIN, *self.toolchains)
            for sandbox in sorted({False, self.sandbox})
        ]


class Presence(Record):
    """A worker, as it introduces itself."""

    #: New for each start of the worker.
    id: RandomId
    name: Label
    #: How many runs it works on at once.
    slots: Annotated[int, Field(ge=1, le=1024)]
    offer: Offer
    #: Whether it waits for the broker's messages, rather than asking for work.
    uses_broker: bool = False
    #: Why it cannot get work, although it reaches the server.
    trouble: Annotated[str, Field(max_length=MAX_TROUBLE_CHARACTERS)] | None = None
    #: Of a worker that runs on one board, and on nothing else.
    board: BoardStatus | None = None

    def route_keys(self) -> list[str]:
        routes = self.offer.routes()
        pinned = [each.pinned_to(self.name) for each in routes if each.board]
        return [each.key for each in (*routes, *pinned)]


class Lease(Record):
    """The right to finish a run. It ends unless it is renewed."""

    run_id: RowId
    token: RandomId


class Claim(Record):
    lease: Lease
    spec: RunSpec
    #: Of the code and firmware that the job was submitted with.
    fingerprint: str
    require_sandbox: bool
    heartbeat_seconds: float
    #: The run ends as `timeout` after this long.
    limit_seconds: float


class Welcome(Record):
    """The server's answer to a worker's presence."""

    #: Of the code and firmware that new jobs get.
    fingerprint: str
    has_broker: bool
    #: Why the server cannot send to its broker.
    broker_trouble: str | None = None
    #: A worker that has waited this long for a message through the broker is cut off from it.
    silence_seconds: float = 10
    #: The number of the latest self-test that was asked of the worker's board.
    check_wanted: int = 0


class ClaimRequest(Record):
    worker: Presence


class Report(Record):
    """An outcome on its way to the server."""

    lease: Lease
    fingerprint: Label
    result: Result
    log: str = ""
    artifacts: dict[Label, Base64Bytes] = {}


class Release(Record):
    lease: Lease
    failure: str | None = None


class Standing(Record):
    #: Whether the lease was still the worker's.
    held: bool


class RunSource(Protocol):
    """The queue as a worker sees it."""

    def announce(self, worker: Presence) -> int:
        """Says that the worker is alive, every few seconds. Returns `Welcome.check_wanted`."""

    def leave(self, worker_id: str) -> None: ...

    def claim(self, worker: Presence) -> Claim | None:
        """Leases the run whose turn it is, among those that the worker can serve."""

    def blob(self, sha256: str) -> bytes: ...

    def heartbeat(self, lease: Lease) -> bool:
        """False once the run is cancelled or belongs to another worker."""

    def finish(self, lease: Lease, outcome: Outcome, fingerprint: str) -> bool:
        """Stores the outcome, which that code and firmware produced, if the lease still holds."""

    def release(self, lease: Lease, failure: str | None) -> None:
        """Gives the run back. A failure counts towards the cap on attempts."""
