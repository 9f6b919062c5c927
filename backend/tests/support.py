"""Jobs and workers for tests of the store, with made-up numbers in place of an emulator's."""

import base64
import threading
import uuid
from contextlib import contextmanager
from dataclasses import replace

import httpx

from backend.tests.servers import eventually
from maskbench_backend.api.app import create_app
from maskbench_backend.api.server import http_server, listen
from maskbench_backend.services import submission
from maskbench_backend.services.leases import RunQueue
from maskbench_core.records.messages import Offer, Presence
from maskbench_core.records.results import Outcome, Result
from maskbench_core.records.specs import RunSpec
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import Sweep

FINGERPRINT = "today"
SOURCE = b"int f(void) { return 0; }\n"
OWN_CODE = {
    "bench": [{"function": "f", "sources": ["f.c"], "shares": [2, 3]}],
    "files": {"f.c": base64.b64encode(SOURCE).decode()},
}


def spec(**axes):
    fields = {"family": "a2b", "variant": "tuned", "shares": 2, "profile": "stm32l4r5", "rng": "trng"} | axes
    return RunSpec(order=fields["shares"] - 1, **fields)


def specs(count, **axes):
    return [spec(seed=seed, **axes) for seed in range(count)]


def submit(service, runs, name="test", **options):
    request = submission.Submission(parse_config(OWN_CODE), Sweep(name, runs, {}), **options)
    return submission.submit(service, request)[0]


def worker(slots=1, uses_broker=False, sandbox=True, **offer):
    fields = {"fingerprint": FINGERPRINT, "toolchains": {"clang": "22"}, "default_toolchain": "clang"} | offer
    return Presence(
        id=uuid.uuid4().hex,
        name="bench-pc",
        slots=slots,
        offer=Offer(sandbox=sandbox, **fields),
        uses_broker=uses_broker,
    )


def outcome(run, status="ok", artifacts=None, **fields):
    numbers = (
        {"cycles": 1000 * run.shares + run.seed, "random_bytes": 4 * run.shares} if status == "ok" else {}
    )
    toolchain = {"toolchain": run.toolchain or "clang", "toolchain_version": "22"}
    if run.target == "rtl" and status == "ok":
        numbers = {"latency": 10 * run.shares, "random_bits": 8 * run.shares}
        numbers |= {"luts": 100 * run.shares, "flip_flops": 200 * run.shares} if run.synthesis else {}
        toolchain = {"toolchain_version": "Yosys 1" if run.synthesis else None}
    result = Result.of(run, status, **numbers | toolchain | fields)
    return Outcome(result=result, log="built\n", artifacts=artifacts or {"firmware.elf": b"\x7fELF" * 100})


def drain(service, make_outcome=outcome, by=None):
    """Works off the queue, and returns the claims in order."""
    queue, claims = RunQueue(service), []
    while claim := queue.claim(by or worker()):
        assert queue.finish(claim.lease, make_outcome(claim.spec), claim.fingerprint)
        claims.append(claim)
    return claims


def variation(service, fingerprint=FINGERPRINT, **settings):
    """The same store under other settings, or after an upgrade."""
    return replace(
        service, settings=service.settings.model_copy(update=settings), fingerprint=lambda: fingerprint
    )


@contextmanager
def serving(service, host="127.0.0.1"):
    """A client of the API, served on a private port."""
    with listen(host, 0) as listener:
        url = httpx.URL(scheme="http", host=host, port=listener.getsockname()[1], path="/api/v1")
        server = http_server(create_app(service))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            eventually(lambda: server.started)
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()
