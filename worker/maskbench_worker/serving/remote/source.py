"""The queue, reached over HTTP."""

import hashlib
import time

from pydantic import TypeAdapter

from maskbench_core.errors import CannotRunError
from maskbench_core.records.messages import (
    Claim,
    ClaimRequest,
    Lease,
    Presence,
    Release,
    Report,
    Standing,
    Welcome,
)
from maskbench_core.records.results import Outcome
from maskbench_worker.serving.remote.connection import ApiConnection

_CLAIM: TypeAdapter[Claim | None] = TypeAdapter(Claim | None)
#: Short, since a run cannot be stopped while its heartbeat waits.
_BRIEF_SECONDS = 5


class HttpRunSource:
    def __init__(self, connection: ApiConnection) -> None:
        self.server = connection.server
        self._connection = connection
        #: What the server said last.
        self.welcome: Welcome | None = None
        #: When, by the monotonic clock.
        self.welcomed_at = 0.0

    def announce(self, worker: Presence) -> int:
        answer = self._connection.request("POST", "worker/presence", worker, timeout=_BRIEF_SECONDS)
        self.welcome = welcome = Welcome.model_validate_json(answer)
        self.welcomed_at = time.monotonic()
        return welcome.check_wanted

    def leave(self, worker_id: str) -> None:
        self._connection.request("DELETE", f"worker/presence/{worker_id}", timeout=_BRIEF_SECONDS)

    def claim(self, worker: Presence) -> Claim | None:
        request = ClaimRequest(worker=worker)
        return _CLAIM.validate_json(self._connection.request("POST", "worker/claim", request))

    def blob(self, sha256: str) -> bytes:
        contents = self._connection.request("GET", f"worker/files/{sha256}")
        if hashlib.sha256(contents).hexdigest() != sha256:
            raise CannotRunError(f"the file {sha256} arrived damaged")
        return contents

    def heartbeat(self, lease: Lease) -> bool:
        answer = self._connection.request("POST", "worker/heartbeat", lease, timeout=_BRIEF_SECONDS)
        return Standing.model_validate_json(answer).held

    def finish(self, lease: Lease, outcome: Outcome, fingerprint: str) -> bool:
        # Not validated, since that would take the artifacts for base64.
        report = Report.model_construct(lease=lease, fingerprint=fingerprint, **dict(outcome))
        return Standing.model_validate_json(self._connection.request("POST", "worker/finish", report)).held

    def release(self, lease: Lease, failure: str | None) -> None:
        self._connection.request(
            "POST", "worker/release", Release(lease=lease, failure=failure), timeout=_BRIEF_SECONDS
        )
