import pytest
from playwright.sync_api import expect

from frontend.e2e import pages


@pytest.mark.parametrize(("theme", "width"), [("light", 1440), ("dark", 390)])
def test_every_page_passes_axe_and_fits_the_window(server, sweep, visit, theme, width):
    job, run = sweep[0]["job_id"], sweep[7]["run_id"]
    page = visit(server, "/", color_scheme=theme, viewport={"width": width, "height": 900})
    for path, landmark in {
        "/": "Recent jobs",
        "/submit": "runs",
        "/jobs": "Two conversions",
        f"/jobs/{job}?status=ok": "cycles against shares",
        f"/runs/{run}": "Click to zoom",
        f"/runs/{run}?tab=tree": "Exclusive",
        f"/compare?job={job}&rng=trng": "Published figures are",
        f"/results?job={job}&shares=2": "6 results",
        "/papers?paper=DAn22&table=3": "modelled",
        "/catalogue?q=one-hot": "dan22-one-hot",
        "/catalogue/a2b/dan22-one-hot": "D'Anvers",
        "/boards": "No worker has a board",
        "/workers": "online",
    }.items():
        # Without a reload, so that axe is loaded once.
        page.evaluate(
            "(path) => { history.pushState(null, '', path); dispatchEvent(new Event('popstate')); }", path
        )
        expect(page.get_by_role("main")).to_contain_text(landmark)
        pages.settle(page)
        assert pages.serious_violations(page) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path


def test_axe_catches_a_planted_fault(server, visit):
    page = visit(server, "/workers")
    pages.settle(page)
    page.evaluate("document.querySelector('main').append(document.createElement('input'))")
    assert [rule for rule, _ in pages.serious_violations(page)] == ["label"]


def test_the_chosen_theme_outlasts_a_reload(server, visit):
    page = visit(server, "/workers", color_scheme="light")
    page.get_by_role("button", name="Use the dark theme").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
