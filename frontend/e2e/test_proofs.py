from playwright.sync_api import expect

from frontend.e2e import pages

BENCH = {"family": "and", "variants": "isw", "shares": "2", "params": {"batch": 1}}


def test_from_the_form_to_the_probe_and_on_to_the_proof_of_the_claim(server, visit):
    [proved] = server.run(bench=BENCH | {"verify": {"models": "value"}})
    page = visit(server, pages.form(**BENCH))
    page.get_by_text("Verify", exact=True).click()
    page.get_by_label("Add a proof").check()
    page.get_by_label("Order of the proof").fill("2")
    expect(page.get_by_text("probes can see all 2 shares").first).to_be_visible()
    page.get_by_label("Order of the proof").fill("")
    page.get_by_label("Notion").select_option("PINI")
    page.get_by_role("group", name="Models of the proof").get_by_label("value").check()
    pages.expect_runs(page, 1)
    [refuted] = server.results(pages.submit(page))
    expect(page.locator(".gauge-line")).to_contain_text("PINI refuted")

    page.goto(f"/runs/{refuted['run_id']}")
    [probe] = refuted["proof_report"]["probes"]
    expect(page.get_by_role("group", name="Probes")).to_contain_text(probe["sees"])
    expect(page.locator("tr[aria-current]")).to_contain_text(probe["text"])
    expect(page.locator("tr[aria-current] .tag.bad")).to_have_text("value")

    page.get_by_role("link", name="SNI proved for values only").click()
    for assumption in proved["proof_report"]["assumptions"]:
        expect(page.get_by_role("group", name="Assumptions")).to_contain_text(assumption["text"])
