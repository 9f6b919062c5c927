"""The life of `maskbench worker`."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from maskbench_core.chips.boards import ProbeChoice
from maskbench_core.errors import CannotRunError
from maskbench_core.records.messages import Presence, Welcome
from maskbench_host.broker import Broker
from maskbench_worker.fingerprint import fingerprint
from maskbench_worker.serving.pool.board_pool import board_pools
from maskbench_worker.serving.pool.executor import Executor
from maskbench_worker.serving.pool.pool import Pool
from maskbench_worker.serving.remote.connection import ServerAwayError
from maskbench_worker.serving.remote.consumer import Listener
from maskbench_worker.serving.remote.source import HttpRunSource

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


def _tend_listeners(
    broker: Broker, pools: Sequence[Pool], listeners: dict[str, Listener], welcome: Welcome
) -> bool:
    """Starts those that are due, reports their troubles, and says whether a message has reached each."""
    if not (welcome.has_broker and all(each.is_alive() for each in listeners.values())):
        raise CannotRunError("the broker is no longer in use; start this worker again")
    is_reached = True
    for pool in pools:
        # A board has queues only once it is known which profiles it serves.
        if pool.id not in listeners and (worker := pool.presence()).route_keys():
            listeners[pool.id] = Listener(broker, worker, pool.deliver, welcome.silence_seconds)
            listeners[pool.id].start()
        if listener := listeners.get(pool.id):
            pool.report_trouble(listener, listener.failure or welcome.broker_trouble or listener.silence)
            is_reached &= listener.has_heard
    return is_reached


def work_for_server(
    source: HttpRunSource,
    executor: Executor,
    slots: int,
    *,
    name: str | None,
    broker: Broker | None,
    should_stop: Callable[[], bool],
    probes: Sequence[ProbeChoice] = (),
    health_file: Path | None = None,
) -> None:
    """Without a broker on both sides, it asks the server for runs instead."""
    pools = [Pool(source, executor, slots, name=name)] if slots else []
    pools += board_pools(source, executor, probes, name)
    worker = pools[0].presence()
    if (welcome := _greet(source, worker, should_stop)) is None:
        return
    broker = broker if welcome.has_broker else None
    listeners: dict[str, Listener] = {}
    touched_for = 0.0
    own = compared = worker.offer.fingerprint
    with ExitStack() as stack:
        for pool in pools:
            pool.uses_broker = broker is not None
            stack.enter_context(pool)
        _log.info(
            "working for %s with %d slots%s, %s; toolchains: %s",
            source.server,
            slots,
            f" and {len(probes)} boards" if probes else "",
            "through the broker" if broker else "by polling",
            ", ".join(worker.offer.toolchains),
        )
        while not should_stop():
            welcome = source.welcome or welcome
            if error := next((pool.error for pool in pools if pool.error), None):
                raise error
            if fingerprint() != own:
                raise CannotRunError("this worker's code or firmware has changed on disk; start it again")
            # An edit that was undone between two looks may have been loaded meanwhile.
            executor.reload_if_changed()
            is_reached = broker is None or _tend_listeners(broker, pools, listeners, welcome)
            is_well = is_reached and welcome.fingerprint == own and not any(pool.trouble for pool in pools)
            if health_file and is_well and source.welcomed_at > touched_for:
                touched_for = source.welcomed_at
                # A file that cannot be touched fails the check, which is no reason to stop working.
                with suppress(OSError):
                    health_file.touch()
            if welcome.fingerprint not in (own, compared):
                compared = welcome.fingerprint
                _log.warning(
                    "the server has other code or firmware (%.12s, here %.12s): its jobs will not run here",
                    compared,
                    own,
                )
            time.sleep(_WATCH_SECONDS)
