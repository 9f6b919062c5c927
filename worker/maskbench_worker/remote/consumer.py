"""The Celery worker that passes run ids from the broker to the pool."""

import threading
from collections.abc import Callable

from maskbench_core.broker import celery_app
from maskbench_core.protocol import RUN_TASK, Presence, broker_queue

#: By the name of the consumer's thread. Celery runs the default app's task, whichever app got the message.
_deliveries: dict[str, Callable[[int], None]] = {}


def _run(run_id: int) -> None:
    _deliveries[threading.current_thread().name](run_id)


def start_consumer(broker_url: str, worker: Presence, deliver: Callable[[int], None]) -> threading.Thread:
    """Consumes until the process ends. A message lost then is sent again by the server."""
    app = celery_app(broker_url)
    app.task(name=RUN_TASK, shared=False)(_run)
    if is_first := not _deliveries:
        app.set_default()
    _deliveries[worker.id] = deliver
    offer = worker.offer
    # Celery's own pools can stop neither native code nor compilers, so the task only hands over to ours.
    controller = app.WorkController(
        hostname=f"{worker.id}@maskbench",
        queues=[broker_queue(offer.fingerprint, key) for key in offer.route_keys()],
        pool="solo",
        concurrency=1,
        # A process has only one.
        use_eventloop=is_first,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )
    thread = threading.Thread(target=controller.start, name=worker.id, daemon=True)
    thread.start()
    return thread
