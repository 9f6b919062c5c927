import re

from playwright.sync_api import expect

from frontend.e2e import pages
from frontend.e2e.pages import form

BENCH = {"family": "and", "variants": "isw", "shares": "2", "params": {"batch": 9}}


def test_from_the_form_to_the_leaking_instruction(server, visit):
    page = visit(server, form(**BENCH))
    page.get_by_text("Leakage", exact=True).click()
    page.get_by_label("Add a leakage test").check()
    page.get_by_label("Traces", exact=True).fill("50")
    expect(page.get_by_text("too few for a t-test").first).to_be_visible()
    page.get_by_label("Traces", exact=True).fill("600")
    pages.expect_runs(page, 1)
    [result] = server.results(pages.submit(page))
    assert (result["verdict"], result["traces"]) == ("leak", 600)
    expect(page.locator(".gauge-line")).to_contain_text(re.compile("done1 . leaks at order 1(?!.*1 ok)"))
    expect(page.locator(".gauge .light")).to_have_class("light bad")
    expect(page.locator(".progress .good")).to_have_css("width", "0px")
    assert "done (leaks at order 1: 1)" in server.command("jobs", "list", "--limit", "1")
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Jobs").click()
    newest = page.get_by_role("group", name="Jobs").get_by_role("row").nth(1)
    expect(newest.locator(".bad", has_text=re.compile("done|leaks"))).to_have_count(2)
    page.go_back()

    page.get_by_role("link", name="leaks at order 1").first.click()
    plot, picked = page.get_by_role("slider"), page.locator("tr[aria-current]")
    weakest = result["leakage"]["leaks"][:12][-1]
    expect(picked.locator(".tag").first).to_be_visible()
    assert pages.serious_violations(page) == []

    page.get_by_role("button", name=f"{weakest['address']:#010x}").last.click()
    expect(picked).to_contain_text(weakest["text"])
    expect(picked).to_contain_text(f"{weakest['file']}:{weakest['line']}")
    expect(plot).to_have_attribute("aria-valuenow", str(weakest["step"]))
    plot.press("ArrowRight")
    expect(plot).to_have_attribute("aria-valuenow", str(weakest["step"] + 1))

    expect(page.get_by_text(result["covers"])).to_be_visible()
    shown = page.get_by_role("status").filter(has_text="At instruction")
    before = shown.inner_text()
    page.get_by_role("radiogroup", name="Fixed secret").get_by_text(
        "zero" if weakest["fixed"] == "drawn" else "drawn"
    ).click()
    expect(shown).not_to_have_text(before)

    page.get_by_role("button", name="Whole call").click()
    box, length = plot.bounding_box(), result["leakage"]["instructions"]
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.7, box["y"] + 40)
    page.mouse.up()
    expect(page).not_to_have_url(re.compile(f"span=0-{length}"))
    first, last = map(int, re.search(r"span=(\d+)-(\d+)", page.url).groups())
    assert 0.45 * length < first < last < 0.8 * length


def test_a_later_run_of_the_same_image_carries_the_badge(server, visit):
    bench = BENCH | {"variants": "dom,pini1"}
    [tested] = server.run(bench=bench | {"variants": "dom", "leakage": {"traces": 400}})
    server.run(bench=bench | {"variants": "pini1", "rng": "zero", "leakage": {"traces": 400}})
    dom, pini1 = server.run(bench=bench)
    assert (dom["verdict"], dom["badge"]["run_id"], pini1["badge"]) == (None, tested["run_id"], None)

    page = visit(server, f"/compare?job={dom['job_id']}")
    expect(page.get_by_text("These leak in simulation: dom at 2 shares.")).to_be_visible()
    expect(page.get_by_role("link", name="leaks at order 1")).to_have_attribute(
        "href", f"/runs/{tested['run_id']}"
    )


def test_a_partial_test_says_so_and_what_it_left_out(server, visit):
    page = visit(server, form(**BENCH | {"variants": "tuned", "shares": "4", "params": {"batch": 1}}))
    page.get_by_text("Leakage", exact=True).click()
    page.get_by_label("Add a leakage test").check()
    page.get_by_label("Traces", exact=True).fill("300")
    page.get_by_role("group", name="Fixed secret").get_by_label("drawn").check()
    pages.expect_runs(page, 1)
    [result] = server.results(pages.submit(page))
    assert result["covers"].endswith("it left out a second fixed secret and triples.")

    pages.expect_status(page, "done")
    expect(page.locator(".gauge .light")).to_have_class("light plain")
    badge = page.get_by_role("link", name="none found (partial test)").first
    expect(badge.locator(".tag")).to_have_attribute("title", result["covers"])
    badge.click()
    expect(page.get_by_text("No leak was found in a partial test")).to_be_visible()
