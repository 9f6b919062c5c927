"""Reads from a page what a user sees on it."""

import json
import math
import re
from pathlib import Path
from urllib.parse import quote, urlencode

import pytest
from playwright.sync_api import expect

FRONTEND = Path(__file__).parent.parent
MARKUP = '<img src=x onerror="throw 1">&amp;'


class Visit:
    def __init__(self, page, origin, tolerated):
        self.page, self.problems = page, []
        self._origin, self._tolerated = origin, tolerated
        page.on("console", self._on_console)
        page.on("request", self._on_request)
        page.on("pageerror", lambda error: self.problems.append(str(error)))

    def _on_console(self, message):
        is_refusal = message.text.startswith("Failed to load resource")
        # These two are how a half-typed form is checked, so their refusals are no fault.
        tolerated = ["422"] if message.location["url"].endswith(("/jobs/preview", "/configs/offers")) else []
        is_expected = is_refusal and any(each in message.text for each in tolerated + self._tolerated)
        if message.type == "error" and not is_expected:
            self.problems.append(message.text)

    def _on_request(self, request):
        if not request.url.removeprefix("blob:").startswith((f"{self._origin}/", "data:")):
            self.problems.append(f"a request to {request.url}")


def form(*benches, **bench):
    """The address of New job, filled in with several benches or with the keys of one."""
    return "/submit?config=" + quote(json.dumps({"bench": benches or [bench]}))


def address(path, **query):
    return f"{path}?{urlencode(query, doseq=True)}"


def settle(page):
    expect(page.get_by_role("heading", level=1)).to_be_visible()
    expect(page.locator(".loading, [aria-busy=true]")).to_have_count(0)


def serious_violations(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate((FRONTEND / "node_modules/axe-core/axe.min.js").read_text(encoding="utf-8") + ";0")
    violations = page.evaluate("axe.run({resultTypes: ['violations']}).then((report) => report.violations)")
    serious = [each for each in violations if each["impact"] in ("serious", "critical")]
    return [(each["id"], each["nodes"][0]["html"]) for each in serious]


def markers(figure):
    return figure.locator("[data-label=dot] path[data-label]")


def plotted(figure, count):
    """The value of each marker, by its line and its place along the axis."""
    expect(markers(figure)).to_have_count(count)
    labels = markers(figure).evaluate_all("(all) => all.map((each) => each.dataset.label)")
    values = {}
    for line, place, value, *_ in (label.split("\n") for label in labels):
        along = re.search(r"\d+|free", place)[0]
        values[line, along] = float(value.rpartition(": ")[2].rstrip("×").replace(",", ""))  # noqa: RUF001
    assert len(values) == count
    return values


def assert_markers_sit_on_the_log_axis(figure):
    """Reads each marker's height off the axis's own tick labels."""
    heights = "(all) => all.map((each) => [each.dataset.label ?? each.textContent, each.getCTM().f])"
    ticks = figure.locator("[data-label='y-axis tick label'] text").evaluate_all(heights)
    (low, bottom), (high, top) = [
        (math.log(float(text.replace("k", "e3").replace("M", "e6"))), y) for text, y in (ticks[0], ticks[-1])
    ]
    for label, y in markers(figure).evaluate_all(heights):
        value = float(label.split("\n")[2].rpartition(": ")[2].replace(",", ""))
        assert math.exp(low + (high - low) * (y - bottom) / (top - bottom)) == pytest.approx(value, rel=0.02)


def by_line(results, metric, along="shares"):
    return {(result["variant"], str(result[along])): result[metric] for result in results}


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path().read_bytes()


def attach(page, label, name, contents):
    data = contents.encode() if isinstance(contents, str) else contents
    page.get_by_label(label).set_input_files({"name": name, "mimeType": "text/plain", "buffer": data})


def expect_runs(page, count):
    expect(page.get_by_role("region", name="Summary").locator(".run-count strong")).to_have_text(str(count))


def expect_status(page, status):
    expect(page.get_by_role("status", name="Job status")).to_have_text(status)


def expect_unpermitted(page, button, scope):
    reason = f"Your token lacks the scope “{scope}”."
    group = page.get_by_role("group", name=reason).filter(has=page.get_by_role("button", name=button)).first
    expect(group.get_by_role("button", name=button)).to_be_disabled()
    expect(group.get_by_text(reason)).to_be_visible()


def read_only(page):
    """From its next load on, the page is told that it has a read token."""
    session = {"name": "guest", "scopes": ["read"], "token_required": True}
    page.route("**/api/v1/session", lambda route: route.fulfill(json=session))


def submit(page):
    """The id of the job whose page opens."""
    page.get_by_role("button", name="Submit").click()
    expect(page).to_have_url(re.compile(r"/jobs/\d+$"))
    return int(page.url.rpartition("/")[2])
