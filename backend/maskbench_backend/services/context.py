"""What every service works with."""

from collections.abc import Callable
from dataclasses import dataclass, field

from maskbench_backend.settings import Settings
from maskbench_backend.store.database import Database
from maskbench_core.analyses.profiling import Listing, RunProfile
from maskbench_core.records.specs import RunSpec
from maskbench_core.sweeps.library import LibraryOptions


@dataclass
class BrokerState:
    #: Why this process cannot send to the broker.
    trouble: str | None = None


@dataclass(frozen=True)
class Service:
    database: Database
    settings: Settings
    #: Hashes this installation's code and firmware as they are now.
    fingerprint: Callable[[], str]
    annotate: Callable[[bytes, RunProfile], Listing]
    export_library: Callable[[RunSpec, LibraryOptions], dict[str, bytes]] | None = None
    #: Called when this process has changed the queue, so that nobody waits for their next poll.
    listeners: list[Callable[[], None]] = field(default_factory=list)
    broker: BrokerState = field(default_factory=BrokerState)

    def queue_changed(self) -> None:
        for listener in self.listeners:
            listener()
