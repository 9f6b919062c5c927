"""The queue: a run is leased, kept by heartbeat and finished in one token-checked transaction."""

import hashlib
import json
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, get_args

from sqlalchemy import ColumnElement, Connection, exists, literal, select

from maskbench_backend.errors import ConflictError
from maskbench_backend.services import pinning, turns, workers
from maskbench_backend.services.context import Service
from maskbench_backend.services.recording import Ending, lock_job, record
from maskbench_backend.services.runs import get_input
from maskbench_backend.services.submission import OF_A_PROJECT
from maskbench_backend.services.workers import FOR_A_BOARD
from maskbench_backend.store import blobs
from maskbench_backend.store.database import AnyRow, Now, storable
from maskbench_backend.store.tables import artifacts, jobs, queue, runs
from maskbench_core.records.messages import Claim, Lease, Offer, Presence, Route
from maskbench_core.records.results import Outcome, Result
from maskbench_core.records.specs import RunSpec, ToolchainName
from maskbench_core.sweeps.calibration import is_calibration
from maskbench_core.sweeps.places import NO_CHECKOUT

_NO_LEASE = dict.fromkeys(("lease_token", "lease_expires_at", "worker_id", "worker", "started_at"))
#: A result must have these as its spec does, or it is another run's.
_CHECKED_AXES = ("family", "variant", "shares", "params", "bindings", "profile", "rng", "target", "seed")
#: Results with older keys may come from files that were edited during their run, so they are never reused.
_REUSE_VERSION = 2


def _reuse_key(
    spec: RunSpec, route: str, fingerprint: str, toolchain: str | None, version: str | None
) -> str | None:
    """Equal where the results must be. A board's are not, and only its worker knows a build's tools."""
    if not spec.runs_on.is_exact or spec.build:
        return None
    compiler = None if spec.prebuilt else [toolchain, version]
    # What may have been built unconfined could hold any file, so it never serves a run that must be confined.
    is_confined = Route.from_key(route).sandbox
    named = spec.model_copy(update={"toolchain": None})
    return hashlib.sha256(
        json.dumps([_REUSE_VERSION, named.digest(), fingerprint, compiler, is_confined]).encode()
    ).hexdigest()


def _board_routes(worker: Presence) -> list[str]:
    """Whatever they need of the compiler."""
    any_build = {"toolchains": dict.fromkeys(get_args(ToolchainName), "any"), "sandbox": True}
    return worker.model_copy(update={"offer": worker.offer.model_copy(update=any_build)}).route_keys()


def _held(lease: Lease) -> ColumnElement[bool]:
    return (queue.c.run_id == lease.run_id) & (queue.c.lease_token == lease.token)


class RunQueue:
    """The `RunSource` of the workers.

    A `local` worker runs from the server's own installation, so it takes runs that were submitted with
    other code too; its results carry their true fingerprint, and the job warns of them. A `private` worker
    takes only the runs of the job in `job_id`.
    """

    def __init__(self, service: Service, *, local: bool = False, private: bool = False) -> None:
        self._service = service
        self._database = service.database
        self._settings = service.settings
        self._local = local
        self._private = private
        self.job_id: int | None = None

    def announce(self, worker: Presence) -> int:
        return workers.announce(self._service, worker, local=self._local, private=self._private)

    def leave(self, worker_id: str) -> None:
        workers.leave(self._service, worker_id)

    def blob(self, sha256: str) -> bytes:
        return get_input(self._service, sha256)

    def claim(self, worker: Presence) -> Claim | None:
        while row := self._lease(worker):
            lease = Lease(run_id=row.run_id, token=row.lease_token)
            with self._database.read() as connection:
                query = select(
                    runs.c.spec, *jobs.c["name", "status", "allow_reuse", "board"], OF_A_PROJECT
                ).join(jobs, jobs.c.id == runs.c.job_id)
                run = connection.execute(query.where(runs.c.id == row.run_id)).one()
            if (
                worker.board
                and is_calibration(run.name, Route.from_key(row.route).board)
                and run.board != worker.name
            ):
                # Its rows are differences between runs, so the first board to take one takes all.
                with self._database.write() as connection:
                    is_ours = pinning.pin(connection, row.job_id, worker.name)
                if not is_ours:
                    self.release(lease, None)
                    continue
            if run.status == "queued":
                with self._database.write() as connection:
                    started = jobs.update().where(jobs.c.id == row.job_id, jobs.c.status == "queued")
                    connection.execute(started.values(status="running"))
            spec = RunSpec.model_validate_json(run.spec)
            if spec.build and not (self._private or run.of_a_project):
                self._refuse(lease, spec)
                continue
            if run.allow_reuse and self._reuse(lease, spec, row.route, row.fingerprint, worker.offer):
                continue
            if worker.uses_broker:
                # Its message is spent.
                self._service.queue_changed()
            return Claim(
                lease=lease,
                spec=spec,
                fingerprint=row.fingerprint,
                require_sandbox=Route.from_key(row.route).sandbox,
                heartbeat_seconds=min(1, self._settings.lease_seconds / 4),
                limit_seconds=self._settings.run_limit_seconds,
            )
        return None

    def _refuse(self, lease: Lease, spec: RunSpec) -> None:
        """A build that its command left behind, that was imported, or whose project is gone."""
        with self._holding(lease) as (connection, row):
            if row:
                _end(connection, row, spec, Result.of(spec, "cancelled", error=NO_CHECKOUT), "")

    def _lease(self, worker: Presence) -> AnyRow | None:
        routes = worker.route_keys()
        claimable: list[ColumnElement[bool]] = [queue.c.lease_token.is_(None)]
        if self._private:
            # The job has no others, so what they cannot build must fail with the reason rather than wait.
            is_its_kind = queue.c.route.in_(_board_routes(worker)) if worker.board else ~FOR_A_BOARD
            claimable.append(is_its_kind)
        else:
            claimable += [queue.c.reserved_for.is_(None), queue.c.route.in_(routes)]
            claimable.append(queue.c.worker_id.is_distinct_from(worker.id))
        if not self._local:
            claimable.append(queue.c.fingerprint == worker.offer.fingerprint)
        with self._database.write() as connection:
            if self._private:
                return self._lease_first(connection, worker, self.job_id, claimable) if self.job_id else None
            while (job_id := turns.next_job(connection, routes, *claimable)) is not None:
                if row := self._lease_first(connection, worker, job_id, claimable):
                    return row
                # Other workers have just taken its last runs.
                claimable.append(queue.c.job_id != job_id)
        return None

    def _lease_first(
        self, connection: Connection, worker: Presence, job_id: int, claimable: Sequence[ColumnElement[bool]]
    ) -> AnyRow | None:
        first = turns.first_run(connection, job_id, *claimable)
        chosen = first.with_for_update(skip_locked=True).correlate(None).scalar_subquery()
        leased = (
            queue.update()
            .where(queue.c.run_id == chosen)
            .values(
                lease_token=uuid.uuid4().hex,
                lease_expires_at=Now() + self._settings.lease_seconds,
                attempts=queue.c.attempts + 1,
                worker_id=worker.id,
                worker=worker.name,
                started_at=Now(),
            )
        )
        return connection.execute(leased.returning(queue)).first()

    def _reuse(self, lease: Lease, spec: RunSpec, route: str, fingerprint: str, offer: Offer) -> bool:
        """Ends the run with the result that this worker would produce, if the store has it whole."""
        toolchain = spec.toolchain or offer.default_toolchain
        version = offer.toolchains.get(toolchain) if toolchain else None
        if spec.runs_on.is_circuit:
            toolchain, version = None, offer.synthesiser if spec.synthesis else None
        key = _reuse_key(spec, route, fingerprint, toolchain, version)
        if key is None:
            return False
        with self._database.read() as connection:
            # Every run that succeeds makes artifacts, and pruning takes all of a run's or none.
            is_whole = exists().where(artifacts.c.run_id == runs.c.id)
            query = select(runs.c.id, runs.c.result, runs.c.log).where(runs.c.reuse_key == key, is_whole)
            earlier = connection.execute(query.order_by(runs.c.id.desc()).limit(1)).first()
        if earlier is None:
            return False
        with self._holding(lease) as (connection, row):
            if row:
                kept = select(literal(lease.run_id), artifacts.c.name, artifacts.c.sha256)
                copy = artifacts.insert().from_select(
                    list(artifacts.c), kept.where(artifacts.c.run_id == earlier.id)
                )
                if not connection.execute(copy.returning(artifacts.c.name)).all():
                    # They were pruned a moment ago.
                    return False
                result = Result.model_validate_json(earlier.result)
                _end(
                    connection,
                    row,
                    spec,
                    result,
                    earlier.log,
                    fingerprint=fingerprint,
                    reused_from=earlier.id,
                )
        return True

    def heartbeat(self, lease: Lease) -> bool:
        renewed = (
            queue.update().where(_held(lease)).values(lease_expires_at=Now() + self._settings.lease_seconds)
        )
        with self._database.write() as connection:
            return connection.execute(renewed).rowcount == 1

    def finish(self, lease: Lease, outcome: Outcome, fingerprint: str) -> bool:
        files = {name: blobs.pack(contents) for name, contents in outcome.artifacts.items()}
        result = outcome.result
        with self._holding(lease) as (connection, row):
            if row is None:
                return False
            spec = RunSpec.model_validate_json(row.spec)
            if not self._local:
                _check_report(spec, row.fingerprint, result, fingerprint)
            blobs.put(connection, files.values())
            if files:
                rows = [
                    {"run_id": lease.run_id, "name": name, "sha256": file.sha256}
                    for name, file in files.items()
                ]
                connection.execute(artifacts.insert(), rows)
            key = _reuse_key(spec, row.route, fingerprint, result.toolchain, result.toolchain_version)
            reuse_key = key if result.status == "ok" else None
            turns.end_turn(connection, row.job_id, row.started_at, row.now)
            _end(connection, row, spec, result, outcome.log, fingerprint=fingerprint, reuse_key=reuse_key)
        return True

    def release(self, lease: Lease, failure: str | None) -> None:
        self._release(lease, failure)

    def _release(self, lease: Lease, failure: str | None, *conditions: ColumnElement[bool]) -> None:
        with self._holding(lease, *conditions) as (connection, row):
            if row is None:
                return
            if failure is None:
                connection.execute(
                    queue.update().where(_held(lease)).values(attempts=row.attempts - 1, **_NO_LEASE)
                )
                return
            turns.end_turn(connection, row.job_id, row.started_at, row.now)
            note = storable(f"attempt {row.attempts} on {row.worker}: {failure}\n")
            if row.attempts < self._settings.max_attempts:
                # The worker that failed is free first, so it would use up every attempt.
                barred = (
                    row.worker_id if workers.has_stand_in(workers.live_workers(connection), row) else None
                )
                connection.execute(
                    queue.update().where(_held(lease)).values(_NO_LEASE | {"worker_id": barred})
                )
                connection.execute(
                    runs.update().where(runs.c.id == row.run_id).values(log=(row.log or "") + note)
                )
            else:
                spec = RunSpec.model_validate_json(row.spec)
                error = f"given up after {row.attempts} attempts: {failure}".partition("\n")[0]
                _end(connection, row, spec, Result.of(spec, "lost", error=error), note)
        self._service.queue_changed()

    def expire(self) -> None:
        """Takes back the runs whose workers fell silent."""
        is_expired = queue.c.lease_expires_at < Now()
        with self._database.read() as connection:
            expired = connection.execute(select(queue.c.run_id, queue.c.lease_token).where(is_expired)).all()
        for run_id, token in expired:
            self._release(Lease(run_id=run_id, token=token), "the worker stopped answering", is_expired)
        with self._database.write() as connection:
            workers.forget_silent(connection)
            _lift_useless_bars(connection)

    @contextmanager
    def _holding(
        self, lease: Lease, *conditions: ColumnElement[bool]
    ) -> Iterator[tuple[Connection, AnyRow | None]]:
        """A transaction with the run's job and queue row locked. The row is None if the lease is over."""
        with self._database.write() as connection:
            job_id = connection.scalar(select(queue.c.job_id).where(_held(lease)))
            row = None
            if job_id is not None:
                lock_job(connection, job_id)
                query = select(queue, runs.c.spec, runs.c.log, Now().label("now"))
                query = query.join(runs, runs.c.id == queue.c.run_id)
                row = connection.execute(
                    query.where(_held(lease), *conditions).with_for_update(of=queue)
                ).first()
            yield connection, row


def _lift_useless_bars(connection: Connection) -> None:
    """Lets a worker try a run again once the others that it was left for are gone."""
    is_barred = queue.c.lease_token.is_(None) & queue.c.worker_id.is_not(None)
    barred = connection.execute(select(queue).where(is_barred).with_for_update(skip_locked=True)).all()
    live = workers.live_workers(connection) if barred else []
    if stranded := [row.run_id for row in barred if not workers.has_stand_in(live, row)]:
        connection.execute(queue.update().where(queue.c.run_id.in_(stranded)).values(worker_id=None))


def _check_report(spec: RunSpec, expected_fingerprint: str, result: Result, fingerprint: str) -> None:
    if fingerprint != expected_fingerprint:
        raise ConflictError("the result comes from other code or firmware than the job's", key="fingerprint")
    if differing := spec.differing_axes(result, (*_CHECKED_AXES, *(["toolchain"] if spec.toolchain else []))):
        raise ConflictError("is not that of the leased run", key=f"result.{differing[0]}")


def _end(connection: Connection, row: AnyRow, spec: RunSpec, result: Result, log: str, **origin: Any) -> None:
    connection.execute(queue.delete().where(queue.c.run_id == row.run_id))
    ending = Ending(
        row.run_id, spec, result, (row.log or "") + log, row.attempts, row.worker, row.started_at, **origin
    )
    record(connection, row.job_id, [ending])
