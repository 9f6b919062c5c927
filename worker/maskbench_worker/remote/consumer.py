"""The Celery worker that passes run ids from the broker to the pool."""

import threading
from collections.abc import Callable

from maskbench_core.broker import celery_app
from maskbench_core.protocol import RUN_TASK, Presence, broker_queue


def start_consumer(broker_url: str, worker: Presence, deliver: Callable[[int], None]) -> threading.Thread:
    """Consumes until the process ends. A message lost then is sent again by the server."""
    app = celery_app(broker_url)
    # Celery looks its tasks up in the default app.
    app.set_default()
    offer = worker.offer

    def run(run_id: int) -> None:
        deliver(run_id)

    app.task(name=RUN_TASK, shared=False)(run)
    # Celery's own pools can stop neither native code nor compilers, so the task only hands over to ours.
    controller = app.WorkController(
        hostname=f"{worker.id}@maskbench",
        queues=[broker_queue(offer.fingerprint, key) for key in offer.route_keys()],
        pool="solo",
        concurrency=1,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )
    thread = threading.Thread(target=controller.start, name="celery", daemon=True)
    thread.start()
    return thread
