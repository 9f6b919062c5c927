import re

import httpx
import pytest
from playwright.sync_api import expect

from backend.tests.git.repositories import CONFIG, Repo, gadget
from frontend.e2e import pages
from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.catalogue.scaffold import new_variant


def check(page):
    pages.settle(page)
    assert pages.serious_violations(page) == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], page.url


def test_from_registering_a_repository_to_accepting_a_finding(server, visit, tmp_path, require_program):
    require_program("git")
    repo = Repo(tmp_path / "my library")
    repo.commit("start", {"maskbench.toml": CONFIG, "src/my gadget.c": gadget()})
    repo.git("tag", "release/the-very-first")
    repo.plant(pages.MARKUP, spins=20)
    visit.tolerated.append("422")
    page = visit(server, "/projects", viewport={"width": 390, "height": 900})
    page.get_by_label("Repository", exact=True).fill(str(tmp_path))
    page.get_by_role("button", name="Register").click()
    expect(page.get_by_role("alert")).to_contain_text("is not a git repository")
    check(page)
    page.get_by_label("Repository", exact=True).fill(str(repo.path))
    page.get_by_role("button", name="Register").click()

    figure = page.get_by_role("figure")
    expect(figure.locator(".finding path")).to_have_count(1)
    repo.commit("docs")
    page.get_by_role("button", name="Look for commits").click()
    expect(figure).to_contain_text("3 commits")
    labels = figure.locator("circle[data-label]").evaluate_all(
        "(all) => all.map((each) => each.dataset.label)"
    )
    start, slow, docs = (int(re.search(r"Cycles: (\d+)", label)[1]) for label in labels)
    assert (slow - start, docs) == (30, slow)
    check(page)

    page.get_by_role("link", name=pages.MARKUP).click()
    flame = page.get_by_role("group", name="Differential flame graph")
    expect(flame.locator(".rose")).to_have_text("spin +30")
    expect(flame.locator(".fell")).to_have_count(0)
    check(page)

    page.get_by_label("Pick the base commit").select_option("release/the-very-first")
    page.get_by_label("Head commit", exact=True).fill("mian")
    page.keyboard.press("Enter")
    expect(page.get_by_role("main")).to_contain_text("did you mean 'main'?")
    page.get_by_label("Pick the head commit").select_option("main")
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("main against release/the-very-first")
    expect(page.locator(".commit")).to_contain_text(["start", "docs"])
    expect(flame.locator(".rose")).to_have_text("spin +30")

    page.goto("/projects/my library?tab=settings")
    name, saved = page.get_by_label("Name", exact=True), page.locator("form").get_by_role("status")
    name.fill(" renamed ")
    name.press("Enter")
    expect(saved).to_have_text("Saved")
    expect(page.get_by_role("heading", level=1)).to_have_text("renamed")
    page.reload()
    page.get_by_label("Seconds between polls").fill("")
    expect(saved).to_have_text("Not saved yet")
    name.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("poll_seconds")
    expect(saved).to_have_text("Not saved yet")

    page.get_by_role("link", name="Findings", exact=True).click()
    page.get_by_role("button", name="Accept").click()
    page.get_by_label("Why the change is right").fill(pages.MARKUP)
    check(page)
    page.keyboard.press("Enter")
    expect(page.get_by_text("No finding is open")).to_be_visible()
    page.get_by_role("radio", name="accepted").check()
    expect(page.get_by_role("button", name="Reopen")).to_be_visible()
    assert server.request("GET", "findings")["items"][0]["accepted_reason"] == pages.MARKUP


def test_an_uploaded_variant_is_plotted_beside_the_catalogues(server, visit, tmp_path):
    (folder := tmp_path / "my and").mkdir()
    for name, text in new_variant("mine", load_catalogue(), "and", "pini1").items():
        (folder / name).write_text(text.replace('notion = "none"', 'notion = "PINI"'))
    page = visit(server, '/submit?config={"bench":[{"family":"and","variants":["isw"],"shares":2}]}')
    page.get_by_label("Add a variant folder").set_input_files(folder)
    page.get_by_role("checkbox", name="mine Your own").check()
    pages.expect_runs(page, 2)
    results = server.results(pages.submit(page))
    assert pages.plotted(page.get_by_role("figure").first, 2) == pages.by_line(results, "cycles")


@pytest.mark.full
def test_a_half_typed_reason_never_undoes_somebody_elses_decision(
    server, visit, tmp_path, require_program, request
):
    require_program("git")
    repo = Repo(tmp_path / "two people")
    repo.commit("start", {"maskbench.toml": CONFIG, "src/my gadget.c": gadget()})
    repo.plant("broken", expected="nonsense")
    looser = CONFIG + '[[budget]]\nmetric = "stack"\nrise = 64'
    repo.commit("slow", {"maskbench.toml": looser, "src/my gadget.c": gadget(spins=20)})
    project = server.request("POST", "projects", json={"url": str(repo.path)})["id"]
    request.addfinalizer(lambda: httpx.delete(f"{server.url}/api/v1/projects/{project}", trust_env=False))
    visit.tolerated.append("409")
    page = visit(server, f"/findings?project={project}&state=all")
    page.get_by_role("button", name="Accept").and_(page.locator("tr:has-text('regression') *")).click()
    page.get_by_label("Why the change is right").fill("half a")
    (finding,) = server.request("GET", f"findings?project={project}&state=open")["items"]
    server.request("POST", f"findings/{finding['id']}/accept", json={"reason": "a whole reason"})
    expect(page.get_by_text("a whole reason")).to_be_visible(timeout=15_000)

    page.keyboard.press("Enter")

    expect(page.get_by_role("alert")).to_contain_text("your decision was not recorded")
    expect(page.get_by_label("Why the change is right")).to_have_value("half a")
    assert server.request("GET", f"findings/{finding['id']}")["accepted_reason"] == "a whole reason"
    check(page)
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Reopen").click()
    expect(page.get_by_text("reopened,")).to_be_visible()
    expect(page.get_by_text("a whole reason")).to_be_visible()

    page.goto(f"{server.url}/projects/{project}?tab=commits")
    expect(page.get_by_text("loosened: the rise of stack_bytes from 0 to 64")).to_be_visible()
    page.get_by_role("link", name="slow").click()
    expect(page.get_by_role("group", name="Differential flame graph")).to_contain_text("spin +30")
    expect(page.get_by_text("the rise of stack_bytes from 0 to 64")).to_be_visible()
    check(page)
    job = server.request("GET", f"projects/{project}/commits")["items"][0]["job_id"]
    page.get_by_role("button", name="Measure again from here").click()
    expect(page.get_by_role("row", name="slow").get_by_role("link").last).not_to_have_text(
        str(job), timeout=30_000
    )
    assert len(server.request("GET", f"findings/{finding['id']}")["decisions"]) == 2

    pages.read_only(page)
    page.goto(f"/projects/{project}")
    pages.expect_unpermitted(page, "Look for commits", "submit")
    pages.expect_unpermitted(page, "Accept", "submit")
    page.get_by_role("radio", name="Settings").check()
    pages.expect_unpermitted(page, "Save", "admin")
    check(page)
