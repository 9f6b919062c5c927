"""The Celery settings that the server and its workers must share."""

from urllib.parse import urlsplit

from celery import Celery

from maskbench_core.errors import BadInputError


def celery_app(broker_url: str) -> Celery:
    """Carries run ids and nothing else. Leases make up for lost messages, so none is acknowledged late."""
    try:
        parts = urlsplit(broker_url)
        is_redis = parts.scheme in ("redis", "rediss", "redis+socket") and parts.port != 0
    except ValueError:
        is_redis = False
    if not is_redis:
        raise BadInputError("is not a URL like redis://:password@host:6379/0", key="MASKBENCH_BROKER_URL")
    app = Celery("maskbench", broker=broker_url, set_as_current=False, fixups=[])
    app.conf.update(
        accept_content=["json"],
        task_ignore_result=True,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={
            "socket_connect_timeout": 3,
            "socket_timeout": 10,
            "socket_keepalive": True,
            "interval_start": 0.5,
            "interval_step": 0.5,
            "interval_max": 5,
        },
    )
    return app
