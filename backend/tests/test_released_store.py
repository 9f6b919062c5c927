"""A store of schema 0006. `store_0006.jsonl` is that release's export after tracking `plant_history`."""

import base64
import json
from pathlib import Path

import pytest
from alembic import command
from sqlalchemy import MetaData, create_engine, func, select

from backend.tests.planted import Planted
from backend.tests.support import FINGERPRINT, drain, outcome, submit
from maskbench_backend.services import transfer
from maskbench_backend.services.context import Service
from maskbench_backend.services.export import COLUMNS
from maskbench_backend.settings import Settings
from maskbench_backend.store import tables
from maskbench_backend.store.database import Database
from maskbench_backend.store.metrics import index_operations, metric_column
from maskbench_backend.store.migrations import alembic_config
from maskbench_backend.tracking import findings, histories
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand

EXPORT = Path(__file__).with_name("store_0006.jsonl")
DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "1700000000 +0000")
#: The release credited the revert, and then the lost mask, with fixing the wrong findings.
AS_STORED = {
    ("d2", "cycles"): "unmask",
    ("d3", "cycles"): "d4",
    ("broken", "failing"): "slow",
    ("slow", "cycles"): "d4",
    ("unmask", "random_bytes"): "accepted",
}


def plant_history(app):
    app.edit("d2", f={"cycles": 60})
    app.edit("d3", g={"cycles": 2})
    app.edit("broken")
    app.edit("slow", reverting=["broken"], h={"cycles": 7})
    app.edit("d4", reverting=["d2"])
    app.edit("unmask", k={"cycles": -90, "words": -2})


def upgraded(url):
    """The export's rows, in the tables that the release made."""
    engine = create_engine(Database(url).url)
    with engine.begin() as connection:
        command.upgrade(alembic_config(connection), "0006")
        (released := MetaData()).reflect(connection)
        for line in map(json.loads, EXPORT.read_text().splitlines()):
            if isinstance(line, dict):
                section = line
                continue
            row = dict(zip(section["columns"], line, strict=True))
            row |= {"deflated": base64.b64decode(row["deflated"])} if "deflated" in row else {}
            connection.execute(released.tables[section["table"]].insert(), row)
        for name in ("jobs", "runs") if engine.name == "postgresql" else ():
            highest = func.max(released.tables[name].c.id)
            connection.execute(select(func.setval(func.pg_get_serial_sequence(name, "id"), highest)))
    engine.dispose()
    return Database.open(url)


def imported(url):
    transfer.import_store(database := Database.open(url), EXPORT)
    return database


@pytest.fixture(params=[upgraded, imported])
def app(request, new_url, kind, new_service, tmp_path, monkeypatch, require_program):
    require_program("git")
    for name, value in DATES.items():
        monkeypatch.setenv(name, value)
    plant_history(made := Planted(new_service("sqlite"), tmp_path / "app"))
    database = request.param(new_url(kind))
    made.service = Service(database, Settings(), lambda: FINGERPRINT, annotate=None)
    with database.write() as connection:
        moved = tables.projects.update().values(url=str(made.repo.path))
        made.id = connection.scalar(moved.returning(tables.projects.c.id))
    yield made
    database.close()


def test_it_opens_whole_and_its_history_goes_on_with_the_right_states(app):
    assert app.stored_fates() == AS_STORED
    (accepted,) = findings.list_findings(app.service, state=["accepted"]).items
    assert [(each.action, each.by, each.reason) for each in accepted.decisions] == [
        ("accepted", "ada", "proved")
    ]
    slow = next(sha for sha, subject in app.subjects.items() if subject == "slow")
    assert histories.compare_commits(app.service, app.id, None, slow).verdict == "regression"
    assert len(findings.reopen(app.service, accepted.id).decisions) == 2

    app.edit("repair", reverting=["unmask"])

    assert app.fates() == AS_STORED | {
        ("d2", "cycles"): "d4",
        ("d3", "cycles"): "open",
        ("slow", "cycles"): "open",
        ("unmask", "random_bytes"): "repair",
    }


def test_where_its_profiles_were_pruned_the_totals_decide(app):
    with app.service.database.write() as connection:
        connection.execute(tables.artifacts.delete())
    assert app.fates() == AS_STORED | {
        ("d2", "cycles"): "d4",
        ("d3", "cycles"): "open",
        ("slow", "cycles"): "open",
    }


def test_the_columns_of_its_csv_keep_their_places():
    released = Path(__file__).with_name("columns_0006.csv").read_text().strip().split(",")
    assert list(COLUMNS[: len(released)]) == released


def test_the_other_operations_of_its_kems_can_be_sorted_by_and_plotted(service):
    submit(
        service, expand(parse_config({"bench": {"family": "saber", "variants": "bc22", "shares": 2}})).runs
    )
    drain(service, lambda spec: outcome(spec, keygen_cycles=7, encaps_cycles=8))
    with service.database.write() as connection:
        connection.execute(tables.results.update().values(other_metrics=None))
        index_operations(connection)
        columns = [metric_column(tables.results, name) for name in ("keygen_cycles", "encaps_cycles")]
        assert connection.execute(select(*columns)).all() == [(7, 8)]
