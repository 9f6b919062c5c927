"""Who is working, and why a run finds no worker."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, or_, select

from maskbench_backend.models import Worker
from maskbench_backend.services.context import Service
from maskbench_backend.store.database import AnyRow, Now, insert_new, moment
from maskbench_backend.store.tables import queue, workers
from maskbench_core.records.messages import ANY_TOOLCHAIN, Presence, Route
from maskbench_core.records.targets import BOARD_TARGETS, target_named

#: Workers announce themselves several times within this.
SILENCE_SECONDS = 15
_FORGET_SECONDS = 24 * 3600
_MOST_NAMED = 3
FOR_A_BOARD = or_(*(queue.c.route.startswith(f"{name}.") for name in BOARD_TARGETS))


class LiveWorker(NamedTuple):
    presence: Presence
    local: bool

    def serves(self, route_key: str, fingerprint: str) -> bool:
        has_the_code = self.local or self.presence.offer.fingerprint == fingerprint
        return has_the_code and route_key in self.presence.route_keys()


def _is_alive() -> ColumnElement[bool]:
    return workers.c.last_seen > Now() - SILENCE_SECONDS


def announce(service: Service, worker: Presence, *, local: bool, private: bool) -> int:
    """Returns the number of the latest self-test that was asked of its board."""
    values = {"presence": worker.model_dump_json(), "local": local, "private": private, "last_seen": Now()}
    with service.database.write() as connection:
        update = workers.update().where(workers.c.id == worker.id).values(values)
        if known := connection.execute(update.returning(workers.c.check_wanted)).first():
            return known.check_wanted or 0
        connection.execute(insert_new(connection, workers).values(id=worker.id, first_seen=Now(), **values))
    service.queue_changed()
    return 0


def leave(service: Service, worker_id: str) -> None:
    with service.database.write() as connection:
        connection.execute(workers.delete().where(workers.c.id == worker_id))


def forget_silent(connection: Connection) -> None:
    """Opens the runs that were reserved for a worker that died to every other."""
    alive = select(workers.c.id).where(_is_alive())
    orphans = select(queue.c.run_id).where(
        queue.c.reserved_for.is_not(None), queue.c.reserved_for.not_in(alive)
    )
    connection.execute(
        queue.update()
        .where(queue.c.run_id.in_(orphans.with_for_update(skip_locked=True)))
        .values(reserved_for=None)
    )
    own_and_silent = workers.c.local & ~_is_alive()
    connection.execute(
        workers.delete().where(own_and_silent | (workers.c.last_seen < Now() - _FORGET_SECONDS))
    )


def live_workers(connection: Connection) -> list[LiveWorker]:
    """Those that take anyone's runs."""
    rows = connection.execute(select(workers).where(_is_alive(), ~workers.c.private))
    return [LiveWorker(Presence.model_validate_json(row.presence), row.local) for row in rows]


def has_stand_in(live: Sequence[LiveWorker], run: AnyRow) -> bool:
    """Whether a worker other than the one that this row of the queue names will come to it."""
    others = (each for each in live if each.presence.id != run.worker_id and not each.presence.trouble)
    return run.reserved_for is None and any(each.serves(run.route, run.fingerprint) for each in others)


def count_stalled(service: Service, live: Sequence[LiveWorker]) -> int:
    """The workers that can get no run of a new job."""
    fingerprint = None if all(local for _, local in live) else service.fingerprint()
    return sum(
        bool(each.trouble) or not (local or each.offer.fingerprint == fingerprint) for each, local in live
    )


def troubles(live: Iterable[LiveWorker]) -> list[str]:
    """Why these workers get no work, with one line for those that share a cause."""
    names = defaultdict(set)
    for worker, _ in live:
        if worker.trouble:
            names[worker.trouble].add(worker.name)
    return [
        f"{_some(sorted(names[cause]))} cannot get work: {cause}" for cause in sorted(names)[:_MOST_NAMED]
    ]


def _some(names: Sequence[str]) -> str:
    others = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return f"{'workers' if len(names) > 1 else 'worker'} {', '.join(names[:_MOST_NAMED])}{others}"


def needs(route: Route) -> str:
    """What a worker must offer, in words."""
    parts = [f"a board with profile {route.board}" if route.board else f"the {route.target} target"]
    if route.toolchain != ANY_TOOLCHAIN:
        parts.append(f"the {route.toolchain} toolchain")
    if route.sandbox:
        parts.append("the compiler sandbox (bubblewrap or Landlock)")
    return " and ".join(parts)


def why_waiting(live: Sequence[LiveWorker], route_key: str, fingerprint: str) -> str | None:
    """None if a worker will come to such a run."""
    suited = [worker for worker in live if worker.serves(route_key, fingerprint)]
    if suited:
        return "; ".join(troubles(suited)) if all(worker.presence.trouble for worker in suited) else None
    if not live:
        return "no worker is connected; `maskbench serve` has its own, and `maskbench worker` adds one"
    if any(route_key in worker.presence.route_keys() for worker in live):
        return (
            f"no worker has the job's code and firmware ({fingerprint[:12]}); install the server's version "
            "on a worker, or retry the job if the server itself was upgraded"
        )
    route = Route.from_key(route_key)
    if how := target_named(route.target).how_to_install:
        return f"no worker offers {needs(route)}; on one of them, {how}"
    boards = (each.board for each, _ in live if not route.pin or route.pinned_to(each.name) == route)
    reasons = [each.reason for each in boards if each and each.reason and route.board in each.profiles]
    nobody = "the job keeps to one worker, which is offline or lacks" if route.pin else "no worker offers"
    return "; ".join([f"{nobody} {needs(route)}", *reasons[:_MOST_NAMED]])


def _has_replaced(new: AnyRow, old: AnyRow) -> bool:
    """Of two workers of one name. Where they worked side by side, the loss of one must show."""
    return not (old.alive or new.private) and (new.first_seen or new.last_seen) > old.last_seen


def list_workers(service: Service) -> list[Worker]:
    """Without the silent ones that have been started again."""
    fingerprint = service.fingerprint()
    with service.database.read() as connection:
        rows = connection.execute(select(workers, _is_alive().label("alive"))).all()
        held = connection.execute(
            select(queue.c.worker_id, queue.c.run_id).where(queue.c.lease_expires_at > 0)
        ).all()
    presences = [Presence.model_validate_json(row.presence) for row in rows]
    namesakes = defaultdict(list)
    for row, presence in zip(rows, presences, strict=True):
        namesakes[presence.name].append(row)
    listed = []
    for row, presence in zip(rows, presences, strict=True):
        if any(_has_replaced(other, row) for other in namesakes[presence.name]):
            continue
        listed.append(
            Worker(
                **dict(presence),
                alive=row.alive,
                current=row.local or presence.offer.fingerprint == fingerprint,
                running=sorted(run_id for worker_id, run_id in held if worker_id == row.id),
                last_seen=moment(row.last_seen),
            )
        )
    return sorted(listed, key=lambda worker: (not worker.alive, worker.name, worker.id))
