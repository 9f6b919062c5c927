"""Holds the server to frontend/fixtures/figures.json, as figures.test.ts holds the browser.

Each job there has runs and views. A run's `result` is written as its difference from the usual one, and
`sent` is what the server's plot adds to that. A view's `query` is that of the compare page, and `shows` is
its figure, or null if there is none. After writing a `result` or a `query`, or changing the server on
purpose, `python -m backend.tests.test_figures` rewrites the rest, for you to check.
"""

import json
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from backend.tests.support import FINGERPRINT, drain, serving, spec, submit, worker
from maskbench_backend.reports.dimensions import dimensions_of
from maskbench_backend.reports.drawing import notes_of
from maskbench_backend.reports.model import ReportQuery
from maskbench_backend.services import papers, reports
from maskbench_backend.services.context import Service
from maskbench_backend.settings import Settings
from maskbench_backend.store.database import Database
from maskbench_core.analyses.leakage.report import AskedTest, Leak, LeakageReport
from maskbench_core.errors import BadInputError
from maskbench_core.papers.published import PublishedFigure
from maskbench_core.records.results import Outcome, Result
from maskbench_core.records.specs import RunAxes

FRONTEND = Path(__file__).parents[2] / "frontend"
PATH = FRONTEND / "fixtures/figures.json"
FIXTURE = json.loads(PATH.read_bytes())
RUNS = [run for job in FIXTURE["jobs"] for run in job["runs"]]
RESULTS = [FIXTURE["usual"]["result"] | run["result"] for run in RUNS]
VIEWS = [(job_id, view) for job_id, job in enumerate(FIXTURE["jobs"], 1) for view in job["views"]]
EXTRA = ("components", "overhead")


def leaking(order):
    place = {"address": 0, "text": "", "function": None, "file": None, "line": None}
    leak = Leak(**place, model="toggle", part="", order=order, t=9, fresh_t=9, executions=1, step=0)
    counts = ("instructions", "samples", "tests", "leak_count", "unconfirmed", "processor_seconds")
    report = LeakageReport(
        test=AskedTest().at(order, 0),
        **dict.fromkeys(counts, 0) | {"max_t_by_model": {}, "leaks": [leak], "leaking": [], "timing": []},
    )
    return {"verdict": "leak", "leakage": report, "image_hash": f"leaks at {order}"}


def filled(folder):
    database = Database.open(f"sqlite:///{folder}/maskbench.db")
    service = Service(database, Settings(), lambda: FINGERPRINT, annotate=None)
    results = iter(RESULTS)
    for job in FIXTURE["jobs"]:
        own = [next(results) for _ in job["runs"]]
        # The limit is only a place for the run's index.
        runs = [
            spec(max_cycles=index, **{key: each[key] for key in each.keys() & RunAxes.model_fields.keys()})
            for index, each in enumerate(own)
        ]

        def outcome(run, own=own):
            fields = own[run.max_cycles]
            test = leaking(fields["leaks_at"]) if "leaks_at" in fields else {}
            return Outcome(result=Result.of(run, "ok", **fields, **test))

        submit(service, runs, force=True)
        offer = {"targets": ["emulator", "board", "rtl"], "toolchains": {"gcc": "12", "clang": "12"}}
        drain(service, outcome, worker(**offer, boards=["stm32f407"], synthesiser="Yosys"))
    return service


def difference(new, old):
    """Of two points. A dimension that the new one lacks is empty."""
    changed = {key: value for key, value in new.items() if old.get(key) != value}
    for key in changed.keys() & {"labels", "at"}:
        changed[key] = difference(dict.fromkeys(old[key], "") | new[key], old[key])
    return changed


def sent(service):
    """The usual point, each point's difference from it, and what is sent once."""
    with serving(service) as client:
        jobs = range(1, len(FIXTURE["jobs"]) + 1)
        plots = [client.get("results/plot", params={"job": job, "field": EXTRA}).json() for job in jobs]
        slots = client.get("catalogue").json()["slots"]
        tables = client.get("capabilities").json()
    points = [point for plot in plots for point in plot["points"]]
    assert [point.pop("run_id") for point in points] == list(range(1, len(RUNS) + 1))
    for point in points:
        del point["job_id"], point["extra"]
        point["badge"] = point["badge"] and {key: point["badge"][key] for key in ("label", "tone")}
    variants = {point["variant"] for point in points}
    once = {
        "dimensions": [
            each.model_dump() for each in dimensions_of([point["labels"]["at"] for point in points])
        ],
        "slots": {name: slots[name] for name in slots if name in variants},
    }
    # Only the rows that the results use, so that a new one changes nothing here.
    named = {key for each in RESULTS for key in each}
    targets = {point["target"] for point in points}
    once["metrics"] = [
        each | {"targets": [name for name in each["targets"] if name in targets]}
        for each in tables["metrics"]
        if each["name"] in named
    ]
    once["analyses"] = [{key: tables["analyses"][0][key] for key in ("badge_field", "fault_note")}]
    differences = [
        difference(point, points[0] | run["result"]) for point, run in zip(points, RUNS, strict=True)
    ]
    return difference(points[0], {"labels": {"at": {}}}), differences, once


def shown(service, job_id, query):
    fields = {key: [value] if key in ("variant", "shares") else value for key, value in query.items()}
    is_deep = fields.pop("detail", None) == "parts"
    published = [
        SimpleNamespace(run_id=run_id, figure=PublishedFigure(**FIXTURE["paper"], value=each["published"]))
        for run_id, each in enumerate(RESULTS, 1)
        if "published" in each
    ]
    try:
        with patch.object(papers, "comparisons", return_value=published):
            report = reports.report(service, ReportQuery(job=[job_id], parts=is_deep, **fields))
    except BadInputError:
        return None
    figure, table = report.figure(), report.table()
    panels = [
        {
            "title": group.title,
            "rows": [
                [row.label, *(cell and cell.text for cell in row.filled(len(row.cells)))]
                for row in group.rows
            ],
            "looks": [f"{each.slot} {each.dash or 'solid'}" for each in panel.series],
            "rings": [[[at.x, at.y] for at in each] for each in (panel.rings, *panel.fronts) if each],
        }
        for panel, group in zip(figure.panels, table.groups, strict=True)
    ]
    axes = [f"{axis.label}{', log' * axis.log}" for axis in (figure.panels[0].x, figure.panels[0].y)]
    return {
        "title": figure.title,
        "axes": axes,
        "columns": [table.corner, *table.columns],
        "panels": panels,
        "notes": sorted(notes_of(figure)),
        "tableNotes": sorted(table.notes),
    }


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    service = filled(tmp_path_factory.mktemp("figures"))
    yield service
    service.database.close()


def test_the_server_sends_the_labels_that_the_dashboard_is_tested_with(store):
    usual, differences, once = sent(store)
    assert usual == FIXTURE["usual"]["sent"]
    assert differences == [run["sent"] for run in RUNS]
    assert once == FIXTURE["sent"]


@pytest.mark.parametrize(("job_id", "view"), VIEWS, ids=[f"{job}-{view['query']}" for job, view in VIEWS])
def test_the_server_draws_what_the_dashboard_does(store, job_id, view):
    assert shown(store, job_id, view["query"]) == view["shows"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        service = filled(home)
        FIXTURE["usual"]["sent"], differences, FIXTURE["sent"] = sent(service)
        for run, each in zip(RUNS, differences, strict=True):
            run["sent"] = each
        for job_id, view in VIEWS:
            view["shows"] = shown(service, job_id, view["query"])
    PATH.write_text(json.dumps(FIXTURE, ensure_ascii=False), encoding="utf-8")
    subprocess.run(["npx", "prettier", "--write", PATH], cwd=FRONTEND, check=True)
