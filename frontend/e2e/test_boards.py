import pytest
from playwright.sync_api import expect

from frontend.e2e import pages
from frontend.e2e.server import Server

#: Its peripherals are slower than those of the built-in profile that it runs as.
SLOWER_CHIP = """
name = "slower"
extends = "stm32f407"
peripheral_wait = 3
"""


@pytest.fixture(scope="module")
def lab(chromium, tmp_path_factory):
    home = tmp_path_factory.mktemp("boards")
    (home / "slower.toml").write_text(SLOWER_CHIP)
    probes = f"virtual:{home}/slower.toml,virtual:stm32l4r5+locked"
    with Server(home, "--workers", "0", "--probe", probes) as running:
        yield running


def row(page, table, text):
    return page.get_by_role("group", name=table, exact=True).get_by_role("row").filter(has_text=text)


def test_from_a_board_to_its_result_beside_the_models(lab, visit):
    page = visit(lab, "/boards")
    expect(row(page, "Boards", "locked")).to_contain_text("read protection is on")
    row(page, "Boards", "ready").get_by_role("link", name="New job").click()
    expect(page.get_by_role("checkbox", name="board")).to_be_checked()
    expect(page.get_by_role("checkbox", name="stm32f407", exact=True)).to_be_checked()

    bench = {"family": "and", "variants": "isw", "shares": 2, "profile": "stm32f407", "target": "board"}
    (result,) = lab.run(bench=bench)
    assert result["model_error"] < -0.01
    error = f"{result['model_error']:.2%}".replace("-", "\u2212")
    numbers = [f"{result['cycles']:,}", f"{result['modelled']['cycles']:,}", error]

    page.goto("/boards")
    for number in (*numbers, "modelled"):
        expect(row(page, "Modelled against measured", "isw")).to_contain_text(number)
    expect(pages.markers(page.get_by_role("figure"))).to_have_count(1)
    assert pages.serious_violations(page) == []

    row(page, "Modelled against measured", "isw").get_by_role("link").click()
    expect(row(page, "Board and model", "Cycles").first.get_by_role("cell")).to_have_text(
        ["Cycles", *numbers]
    )
    expect(page.get_by_role("columnheader", name="Virtual board")).to_be_visible()
    assert "measured" not in page.get_by_role("main").inner_text().lower().replace("not measured", "")


def test_the_self_test_says_which_board_passes(lab, visit):
    page = visit(lab, "/boards")
    for state, outcome in (("ready", "passed"), ("locked", "read protection is on")):
        board = row(page, "Boards", state)
        board.get_by_role("button", name="Self-test").click()
        expect(board.get_by_role("status")).to_contain_text(outcome, timeout=60_000)
    assert pages.serious_violations(page) == []


def test_a_calibration_finds_the_rules_in_which_a_chip_differs(lab, visit):
    page = visit(lab, "/boards")
    page.get_by_role("button", name="Calibrate").click()
    pages.expect_status(page, "done")
    report = lab.request("GET", f"calibrations/{page.url.rpartition('/')[2]}")
    wrong = {each["name"] for each in report["rows"] if each["kind"] == "rule" and each["error"]}
    assert wrong == {"Load from a peripheral", "A word of the TRNG"}
    assert report["provenance"] == "modelled"
    assert all(each["error"] < 0 for each in report["rows"] if each["kind"] == "gadget")
    cells = row(page, "Rules", "Load from a peripheral").get_by_role("cell")
    expect(cells).to_contain_text(["peripheral", "3.00", "5.00", "\u221240.00%"])
    expect(page.get_by_role("group", name="Gadgets").get_by_role("link")).to_have_count(6)
    assert pages.serious_violations(page) == []
