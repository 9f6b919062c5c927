"""`maskbench worker`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Option

from maskbench.options import Probes, Text
from maskbench.process import log_to_standard_error, stop_requests
from maskbench_backend.settings import Settings
from maskbench_core.chips.boards import probe_choices
from maskbench_core.errors import BadInputError
from maskbench_core.reading.limits import MAX_NAME_LENGTH
from maskbench_host.broker import Broker
from maskbench_host.cores import usable_cores
from maskbench_worker.serving.pool.executor import Executor
from maskbench_worker.serving.remote.connection import ApiConnection
from maskbench_worker.serving.remote.source import HttpRunSource
from maskbench_worker.serving.remote.worker import work_for_server


def command(
    server: Annotated[str, Option(help="The server's URL. The token is read from MASKBENCH_TOKEN.")],
    slots: Annotated[
        int | None,
        Option(
            "--slots",
            "--workers",
            min=0,
            max=1024,
            help="Runs at once, besides those on boards. Default: one a core.",
        ),
    ] = None,
    name: Annotated[Text, Option(help="How the server lists it. Default: the host name.")] = None,
    health_file: Annotated[
        Path | None,
        Option(help="Touch this file every few seconds while it can get work, for health checks."),
    ] = None,
    probes: Probes = None,
) -> None:
    if name and (len(name) > MAX_NAME_LENGTH or not name.isprintable()):
        raise BadInputError(f"must be one line of at most {MAX_NAME_LENGTH} characters", key="--name")
    choices = probe_choices(probes)
    if slots == 0 and not choices:
        raise BadInputError("0 is for a worker that has only boards; add --probe", key="--slots")
    log_to_standard_error()
    broker_url = Settings.from_environment().broker_url
    broker = Broker.at(broker_url) if broker_url else None
    if health_file and not health_file.parent.is_dir():
        raise BadInputError("is in no folder that exists", key="--health-file")
    with closing(ApiConnection(server)) as connection, Executor() as executor, stop_requests() as should_stop:
        work_for_server(
            HttpRunSource(connection),
            executor,
            usable_cores() if slots is None else slots,
            name=name,
            broker=broker,
            should_stop=should_stop,
            probes=choices,
            health_file=health_file,
        )
