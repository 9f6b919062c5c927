"""Figures and tables, from made-up numbers."""

import csv
import io
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from PIL import Image

from backend.tests.support import drain, outcome, serving, spec, submit
from maskbench_backend.reports.drawing import compose
from maskbench_backend.reports.model import ReportQuery
from maskbench_backend.services import reports
from maskbench_core.analyses.profiling import Component
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand

HOSTILE = [
    r"$x^2$ & 50% #1 a_b {c} ~ \input{/etc/hostname} \\",
    "[2cm] <script>alert(1)</script> | *bold* `code` [link](http://example.test) &amp;",
    "* --- \"q\" ''r'' Müller η 漢 😀 ^^5c",
    "1. two\nlines\x07",
]
BASE = {"tuned": 1000, "cgv14": 4000}


def numbers(run):
    words = run.shares * (10 if run.variant == "tuned" else 1)
    cycles = (BASE.get(run.variant, 500) * run.shares + words * int(run.rng)) * run.params["batch"]
    inner = [
        Component(name="and", cycles=cycles - 10, random_bytes=4 * words),
        Component(name="other", cycles=3, random_bytes=0),
    ]
    parts = [
        Component(name="a2b_core", cycles=cycles - 7, random_bytes=4 * words, parts=inner),
        Component(name="other", cycles=7, random_bytes=0),
    ]
    return outcome(run, cycles=cycles, random_bytes=4 * words, components=parts)


@pytest.fixture
def store(new_service):
    service = new_service("sqlite")
    runs = [
        spec(variant=variant, shares=shares, rng=rng, params={"batch": batch}, claim="PINI")
        for variant in BASE
        for shares in (1, 2, 3)
        for rng in ("100", "500")
        for batch in (1, 2)
    ]
    submit(service, runs)
    drain(service, numbers)
    return service


@pytest.fixture
def client(store):
    with serving(store) as served:
        yield served


def rows(store, **query):
    table = reports.report(store, ReportQuery(**query)).table()
    return {
        (group.title, row.label): [cell and cell.text for cell in row.filled(len(table.columns))]
        for group in table.groups
        for row in group.rows
    }


ONE_SETTING = {"rng": ["100"], "param": ["batch=1"]}


def test_no_line_mixes_environments_or_batch_sizes(store):
    apart = rows(store, variant=["cgv14"])
    assert apart["batch = 2 · rng 500 cycles/word", "cgv14"] == ["9,000", "18,000", "27,000"]
    together = rows(store, variant=["cgv14"], panels="none")
    assert len(apart) == len(together) == 4
    assert together["", "cgv14 · batch = 1 · rng 100 cycles/word"] == ["4,100", "8,200", "12,300"]


def test_the_newest_run_counts_and_another_compiler_is_another_line(store):
    again = [spec(variant="cgv14", shares=2, rng="100", params={"batch": 1}, claim="PINI")]
    submit(store, again, force=True)
    drain(store, lambda run: outcome(run, cycles=1))
    submit(store, again, force=True)
    drain(store, lambda run: outcome(run, cycles=2, toolchain_version="23"))
    assert rows(store, job=[1, 2, 3], variant=["cgv14"], **ONE_SETTING) == {
        ("clang 22", "cgv14"): ["4,100", "1", "12,300"],
        ("clang 23", "cgv14"): [None, "2", None],
    }


def test_only_other_bindings_than_the_variants_own_make_another_line(store):
    benches = [
        {"family": "saber", "variants": "bc22", "shares": "1-3"},
        {"family": "saber", "variants": "bc22", "shares": 2, "bindings": {"keccak.and": "isw"}},
    ]
    submit(store, expand(parse_config({"bench": benches})).runs)
    drain(store)
    assert rows(store, family=["saber"], published=False) == {
        ("", "bc22"): ["1,001", "2,001", "3,001"],
        ("", "bc22 (keccak.and=isw) · no security claim"): [None, "2,001", None],
    }


@pytest.mark.parametrize(
    ("query", "label", "cells"),
    [
        ({"view": "ratio", "baseline": "tuned"}, "cgv14", ["2.05\u00d7"] * 3),
        ({"view": "overhead"}, "tuned", ["1.00\u00d7", "2.00\u00d7", "3.00\u00d7"]),
        ({"view": "ratio", "baseline": "tuned", "variant": ["cgv14"]}, "cgv14", ["2.05\u00d7"] * 3),
        ({"view": "overhead", "shares": [3]}, "tuned", ["3.00\u00d7"]),
        ({"view": "tradeoff", "shares": [2]}, "cgv14", ["8,200", "8", "yes"]),
        ({"view": "components", "variant": ["tuned"]}, "a2b core", ["1,993", "3,993", "5,993"]),
        ({"view": "components", "variant": ["tuned"], "parts": True}, "a2b core", ["3", "3", "3"]),
        ({"metric": "random_bytes"}, "tuned", ["40", "80", "120"]),
        ({"x": "batch", "shares": [3], "param": []}, "tuned", ["6,000", "12,000"]),
    ],
)
def test_views(store, query, label, cells):
    assert [found for (_, name), found in rows(store, **ONE_SETTING | query).items() if name == label] == [
        cells
    ]
    assert reports.render(store, ReportQuery(**ONE_SETTING | query)).startswith(b"<?xml")


def test_the_trng_view_says_where_a_variant_overtakes(store):
    figure = reports.report(store, ReportQuery(view="trng", shares=[2], param=["batch=1"])).figure()
    assert figure.panels[0].rings[0].x == pytest.approx(3000 / 9)
    assert figure.notes == [
        "cgv14 overtakes tuned at about 330 cycles per word (interpolated between 100 and 500)."
    ]


def test_the_figure_draws_the_stored_numbers_in_the_dashboards_colours(store):
    canvas = compose(reports.report(store, ReportQuery(**ONE_SETTING)).figure(), caption=True)
    drawn = {line.get_color(): line.get_xydata().tolist() for line in canvas.axes[0].lines}
    assert drawn["#d55e00"] == [[1, 2000], [2, 4000], [3, 6000]]
    assert [text.get_text() for text in canvas.legends[0].texts] == ["cgv14", "tuned"]


def test_every_format_carries_its_provenance(client):
    files = {
        format: client.get(
            "results/report", params={"format": format, "caption": False, **ONE_SETTING}
        ).content
        for format in ("svg", "pdf", "png", "markdown", "latex")
    }
    files["png"] = Image.open(io.BytesIO(files["png"])).info["Description"].encode()
    for format, contents in files.items():
        for fact in ("Modelled in the emulator", "stm32l4r5", "clang 22", "6 runs from job 1"):
            assert fact.encode() in contents.replace(b"\0", b""), format
    assert b"/FontFile2" in files["pdf"]
    assert b"/Type3" not in files["pdf"]


def hostile_table():
    cells = [{"label": text, "cells": [text]} for text in HOSTILE]
    caption = {"title": HOSTILE[0], "provenance": HOSTILE[3], "notes": HOSTILE}
    return caption | {
        "corner": HOSTILE[1],
        "columns": [HOSTILE[2]],
        "groups": [{"title": HOSTILE[1], "rows": cells}],
    }


def shown(text):
    return text.replace("\n", " ").replace("\x07", r"\x07")


def test_users_text_stays_text_in_svg(client):
    series = [{"label": text, "slot": 1, "marks": [{"x": 1, "y": 2}]} for text in ("$x$ <b>&amp;", "_a\x07")]
    panel = {"x": {"label": "x"}, "y": {"label": "y"}, "series": series}
    figure = {"title": "</text><script/>", "provenance": "\\frac{$", "panels": [panel]}
    svg = ElementTree.fromstring(client.post("reports/figure?format=svg", json=figure).content)
    texts = {each.text for each in svg.iterfind(".//{*}text")}
    assert {"$x$ <b>&amp;", r"_a\x07", "</text><script/>", "\\frac{$"} <= texts


def test_users_text_stays_text_in_markdown(client):
    markdown = client.post("reports/table?format=markdown", json=hostile_table()).text
    inlines = [
        each.children for each in MarkdownIt().enable("table").parse(markdown) if each.type == "inline"
    ]
    assert {token.type for children in inlines for token in children} == {"text"}
    texts = [children[0].content for children in inlines]
    assert texts[4:] == [
        shown(text) for text in (*(each for each in HOSTILE for _ in "ab"), *HOSTILE, HOSTILE[3])
    ]


def test_a_csv_has_each_cell_unrounded_with_its_run_and_no_formula(client):
    query = {"format": "csv", "view": "ratio", "baseline": "cgv14", "variant": "tuned", **ONE_SETTING}
    found = list(csv.DictReader(io.StringIO(client.get("results/report", params=query).text)))
    assert [(row["column"], float(row["value"]), row["run_id"], row["provenance"]) for row in found] == [
        (str(shares), pytest.approx(2000 / 4100, abs=1e-11), str(4 * shares - 3), "modelled")
        for shares in (1, 2, 3)
    ]
    table = hostile_table() | {"groups": [{"title": "=1+1", "rows": [{"label": "@x", "cells": ["-2"]}]}]}
    (row,) = csv.DictReader(io.StringIO(client.post("reports/table?format=csv", json=table).text))
    assert (row["panel"], row["line"], row["value"]) == ("'=1+1", "'@x", "'-2")


def test_a_figure_says_what_has_not_finished(store):
    def notes(**query):
        return reports.report(store, ReportQuery(**ONE_SETTING, **query)).table().notes

    submit(store, [spec(family="a2b-modp"), spec(tracked=True)])
    assert notes(family=["a2b"]) == []
    submit(store, [spec(), spec(shares=3)])
    assert notes(family=["a2b"]) == ["Results may be missing: 2 runs of job 3 had not finished."]
    assert notes(job=[1]) == notes(until=24) == []


@pytest.mark.parametrize(
    ("query", "status", "field", "words"),
    [
        ({"family": "keccak"}, 404, None, "no stored ok result"),
        ({"view": "ratio"}, 422, "baseline", "cgv14, tuned"),
        ({"view": "ratio", "baseline": "tunde"}, 422, "baseline", "did you mean 'tuned'"),
        ({"x": "bits"}, 422, "x", "unknown dimension"),
        ({"x": "profile"}, 422, "x", "a number as its profile"),
        ({"view": "overhead", "run": "5-8"}, 422, "view", "at one share"),
        ({"run": "8-5"}, 422, "run", "is empty"),
        ({"view": "components", "metric": "stack_bytes"}, 422, "metric", "cycles and random_bytes"),
    ],
)
def test_bad_requests_name_their_cause(client, query, status, field, words):
    reply = client.get("results/report", params=query)
    assert (reply.status_code, reply.json()["field"]) == (status, field)
    assert words in reply.json()["message"]
