"""Keeps what each commit was judged by, so that it is shown and replayed as it was judged."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import lru_cache

from pydantic import TypeAdapter
from sqlalchemy import Column, Connection, ScalarSelect, func, select

from maskbench_backend.store.database import insert_new, storable
from maskbench_backend.store.tables import documents, jobs, runs
from maskbench_core.model import Record
from maskbench_core.verdicts.comparison import CommitComparison
from maskbench_core.verdicts.readings import Observation, Reading
from maskbench_core.verdicts.rules import CaseComparison

_READINGS = TypeAdapter(list[Reading | None])
_RUN_FIELDS = ("base_run_id", "head_run_id")
_IDS_PER_QUERY = 500


class Judged(Record):
    cases: list[CaseComparison]
    notes: list[str]


class _Stored(Judged):
    #: An import renumbers runs. For each id in `cases`: its job's uid, and how far into the job it lies.
    places: dict[int, tuple[str, int]]


def _first_run(job_id: Column[int]) -> ScalarSelect[int]:
    siblings = runs.alias()
    return select(func.min(siblings.c.id)).where(siblings.c.job_id == job_id).scalar_subquery()


class Writer:
    """For one project. It spares the database what it was given for the commit before."""

    def __init__(self, project_id: str) -> None:
        self._project_id = project_id
        self._written: set[str] = set()
        self._places: dict[int, tuple[str, int]] = {}

    def _put(self, connection: Connection, body: str) -> str:
        name = hashlib.sha256(body.encode()).hexdigest()[:32]
        if name not in self._written:
            row = {"project_id": self._project_id, "id": name, "body": storable(body)}
            connection.execute(insert_new(connection, documents), row)
            self._written.add(name)
        return name

    def observations(self, connection: Connection, observations: Sequence[Observation]) -> dict[str, str]:
        """The values of a commit's columns."""
        sides = {"baselines": [each.before for each in observations]}
        sides["readings"] = [each.after for each in observations]
        return {
            name: self._put(connection, _READINGS.dump_json(side).decode()) for name, side in sides.items()
        }

    def comparison(self, connection: Connection, comparison: CommitComparison) -> str:
        ids = sorted(
            {each for case in comparison.cases for name in _RUN_FIELDS if (each := getattr(case, name))}
        )
        unplaced = [each for each in ids if each not in self._places]
        for start in range(0, len(unplaced), _IDS_PER_QUERY):
            query = select(runs.c.id, jobs.c.uid, runs.c.id - _first_run(jobs.c.id)).join(jobs)
            rows = connection.execute(query.where(runs.c.id.in_(unplaced[start : start + _IDS_PER_QUERY])))
            self._places |= {run_id: (uid, offset) for run_id, uid, offset in rows}
        places = {each: self._places[each] for each in ids}
        stored = _Stored(cases=comparison.cases, notes=comparison.notes, places=places)
        return self._put(connection, stored.model_dump_json())


class Reader:
    def __init__(self, connection: Connection, project_id: str) -> None:
        self._connection = connection
        self._project_id = project_id
        # One commit's readings are the next one's baselines.
        self._readings = lru_cache(4)(lambda name: _READINGS.validate_json(self._body(name)))

    def _body(self, name: str) -> str:
        named = (documents.c.project_id == self._project_id, documents.c.id == name)
        return str(self._connection.execute(select(documents.c.body).where(*named)).scalar_one())

    def observations(self, baselines: str, readings: str) -> list[Observation]:
        sides = zip(self._readings(baselines), self._readings(readings), strict=True)
        return [Observation(*each) for each in sides]

    def comparison(self, name: str) -> Judged:
        stored = _Stored.model_validate_json(self._body(name))
        first = self._first_runs({uid for uid, _ in stored.places.values()})
        ids = {old: first[uid] + offset for old, (uid, offset) in stored.places.items()}
        cases = [
            case.model_copy(update={name: ids.get(getattr(case, name)) for name in _RUN_FIELDS})
            for case in stored.cases
        ]
        return Judged(cases=cases, notes=stored.notes)

    def _first_runs(self, uids: Iterable[str]) -> dict[str, int]:
        query = select(jobs.c.uid, _first_run(jobs.c.id)).where(jobs.c.uid.in_(uids))
        return {row[0]: row[1] for row in self._connection.execute(query)}
