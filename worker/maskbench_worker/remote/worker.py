"""The life of `maskbench worker`."""

import logging
import time
from collections.abc import Callable

from maskbench_core.errors import CannotRunError
from maskbench_core.protocol import Presence, Welcome
from maskbench_worker.pool.executor import Executor
from maskbench_worker.pool.fingerprint import fingerprint
from maskbench_worker.pool.pool import Pool
from maskbench_worker.remote.connection import ServerAwayError
from maskbench_worker.remote.source import HttpRunSource

_log = logging.getLogger(__name__)
_WATCH_SECONDS = 0.5


def _greet(source: HttpRunSource, worker: Presence, should_stop: Callable[[], bool]) -> Welcome | None:
    """Waits for the server, which may start later than its workers."""
    has_warned = False
    while source.welcome is None and not should_stop():
        try:
            source.announce(worker)
        except ServerAwayError as error:
            if not has_warned:
                _log.warning("%s; waiting for it", error)
            has_warned = True
            time.sleep(_WATCH_SECONDS)
    return source.welcome


def work_for_server(
    source: HttpRunSource,
    executor: Executor,
    slots: int,
    *,
    name: str | None,
    broker_url: str | None,
    should_stop: Callable[[], bool],
) -> None:
    """Without a broker on both sides, it asks the server for runs instead."""
    pool = Pool(source, executor, slots, name=name)
    worker = pool.presence()
    if (welcome := _greet(source, worker, should_stop)) is None:
        return
    consumer = None
    if broker_url and welcome.has_broker:
        from maskbench_worker.remote.consumer import start_consumer

        pool.uses_broker = True
        try:
            consumer = start_consumer(broker_url, worker, pool.deliver)
        except BaseException:
            source.leave(worker.id)
            raise
    own = worker.offer.fingerprint
    _log.info(
        "working for %s with %d slots, %s; toolchains: %s",
        source.server,
        slots,
        "through the broker" if consumer else "by polling",
        ", ".join(worker.offer.toolchains),
    )
    compared = own
    with pool:
        while not should_stop():
            welcome = source.welcome or welcome
            if pool.error:
                raise pool.error
            if fingerprint() != own:
                raise CannotRunError("this worker's code or firmware has changed on disk; start it again")
            if consumer and not (consumer.is_alive() and welcome.has_broker):
                raise CannotRunError("the broker is no longer in use; start this worker again")
            if welcome.fingerprint not in (own, compared):
                compared = welcome.fingerprint
                _log.warning(
                    "the server has other code or firmware (%.12s, here %.12s): its jobs will not run here",
                    compared,
                    own,
                )
            time.sleep(_WATCH_SECONDS)
