import csv
import io
import json
import re
import shlex
import struct
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from frontend.e2e import pages


@pytest.fixture
def compare(server, sweep, visit):
    def open_view(query):
        page = visit(server, f"/compare?job={sweep[0]['job_id']}&{query}")
        return page, page.get_by_role("figure")

    return open_view


def having(results, **wanted):
    return [result for result in results if wanted.items() <= result.items()]


def test_filters_work_from_the_keyboard_and_live_in_the_url(sweep, compare):
    page, figure = compare("published=hide&panels=none")
    assert len(pages.plotted(figure, 24)) == 24
    expect(page.get_by_role("list", name="Legend").get_by_role("listitem")).to_have_count(6)

    rng = page.get_by_role("button", name="rng")
    rng.press("Enter")
    page.keyboard.type("fre")
    for key in ("Tab", "Enter", "Escape"):
        page.keyboard.press(key)
    expect(rng).to_be_focused()
    page.get_by_label("Metric").select_option("Stack bytes")
    page.reload()
    assert pages.plotted(figure, 8) == pages.by_line(having(sweep, rng="free"), "stack_bytes")

    page.get_by_role("button", name="Clear filters").click()
    expect(pages.markers(figure)).to_have_count(24)
    page.go_back()
    expect(pages.markers(figure)).to_have_count(8)


def test_ratios_the_front_and_trng_speeds(sweep, compare):
    page, figure = compare("rng=trng&view=ratio")
    page.get_by_label("Baseline", exact=True).select_option("dan22-one-hot")
    expect(figure).to_contain_text("cycles / dan22-one-hot")
    cycles = pages.by_line(having(sweep, rng="trng"), "cycles")
    ratios = {key: value / cycles["dan22-one-hot", key[1]] for key, value in cycles.items()}
    assert pages.plotted(figure, 8) == pytest.approx(ratios, rel=0.005)

    page, figure = compare("rng=trng&shares=3&view=tradeoff")
    best = min(having(sweep, rng="trng", shares=3), key=lambda result: result["cycles"])
    row = [best["variant"], f"{best['cycles']:,}", f"{best['random_bytes']:,}", "yes"]
    expect(page.get_by_role("row", name="yes").locator("th, td")).to_have_text(row)

    page, figure = compare("shares=3&view=trng")
    speeds = [result for result in having(sweep, shares=3) if result["rng"] != "trng"]
    assert pages.plotted(figure, 4) == pages.by_line(speeds, "cycles", along="rng")


def test_stacked_components_add_up_to_the_totals(sweep, compare):
    _, figure = compare("rng=trng&variant=cgv14-bitsliced&shares=3&view=components")
    (result,) = having(sweep, rng="trng", variant="cgv14-bitsliced", shares=3)
    blocks = figure.locator("[data-label=bar] rect")
    expect(blocks).to_have_count(len(result["components"]))
    drawn = blocks.evaluate_all("(all) => all.map((each) => [each.dataset.label, each.height.baseVal.value])")
    values = [int(re.search(r": ([\d,]+) \(", label)[1].replace(",", "")) for label, _ in drawn]
    assert sum(values) == result["cycles"]
    scale = sum(height for _, height in drawn) / result["cycles"]
    assert [height for _, height in drawn] == pytest.approx([value * scale for value in values], abs=0.01)


def test_published_figures_are_marked_in_plots_exports_and_the_papers_table(sweep, compare):
    page, figure = compare("rng=trng&variant=dan22-one-hot&metric=random_bytes")
    label = "dan22-one-hot · published, DAn22 Table 3"
    assert pages.plotted(figure, 5)[label, "3"] == 1536
    expect(figure.locator("path[data-label*=published]").first).to_have_attribute("fill", "none")

    svg = ElementTree.fromstring(pages.downloaded(page, page.get_by_role("button", name="SVG")))
    assert label in "".join(svg.find("{*}g[@data-label='legend']").itertext())
    assert (
        "Modelled in the emulator by maskbench: batch = 32 · bits = 8 · stm32f407" in svg.find("{*}desc").text
    )
    assert len(svg.findall(".//{*}g[@data-label='dot']/{*}path")) == 5
    png = pages.downloaded(page, page.get_by_role("button", name="PNG"))
    assert struct.unpack(">II", png[16:24]) == (3 * int(svg.get("width")), 3 * int(svg.get("height")))

    page.goto("/papers?paper=DAn22&table=3")
    rows = page.locator("tbody", has_text="8 bits").get_by_role("row")
    expect(rows.filter(has_text="modelled").last).to_contain_text("1,536")
    expect(rows.last).to_have_text(re.compile(r"ratio1\.00.1\.00."))


def test_a_marker_leads_to_a_run_page_whose_command_reproduces_it(sweep, compare, maskbench):
    page, figure = compare("rng=trng&variant=cgv14-bitsliced&published=hide")
    (result,) = having(sweep, rng="trng", variant="cgv14-bitsliced", shares=3)
    figure.locator("path[data-label*='3 shares']").hover(force=True)
    expect(figure.locator("[aria-label=tip]")).to_contain_text(f"{result['cycles']:,}")
    page.mouse.down()
    page.mouse.up()
    expect(page).to_have_url(re.compile(f"/runs/{result['run_id']}$"))

    expect(page.get_by_role("region", name="Published figures")).to_contain_text("DAn22 Table 2")
    root = page.get_by_role("group", name="Flame graph").get_by_role("button").first
    expect(root).to_have_accessible_name(re.compile(f": {result['cycles']:,} cycles"))
    page.get_by_role("radio", name="Random bytes").click()
    expect(root).to_have_accessible_name(re.compile(f": {result['random_bytes']:,} random bytes"))

    page.get_by_role("radio", name="Cycles").click()
    page.get_by_role("radio", name="Functions").click()
    costliest = page.get_by_role("group", name="Functions").get_by_role("row").nth(1)
    own_cycles = costliest.get_by_role("cell").nth(2).inner_text()
    costliest.get_by_role("link").click()
    cells = page.get_by_role("group", name="Disassembly").locator("td.share")
    expect(cells.first).to_be_visible()
    assert f"{sum(int(text.replace(',', '')) for text in cells.all_inner_texts()):,}" == own_cycles

    command = shlex.split(page.get_by_role("group", name="Command that reproduces").inner_text())
    (again,) = json.loads(maskbench(*command[1:], "--json").stdout)
    assert (again["cycles"], again["image_hash"]) == (result["cycles"], result["image_hash"])


def test_the_results_table_sorts_and_exports_what_is_filtered(server, sweep, visit):
    page = visit(server, f"/results?job={sweep[0]['job_id']}&param.bits=8")
    page.get_by_role("button", name="rng all").click()
    page.get_by_role("button", name="Only free").click()
    page.keyboard.press("Escape")
    expect(page.get_by_role("group", name="rng")).to_have_count(0)
    page.get_by_role("button", name="Cycles").click()
    expected = sorted(having(sweep, rng="free"), key=lambda result: result["cycles"])
    links = page.get_by_role("group", name="Results").get_by_role("link")
    expect(links).to_have_text([str(result["run_id"]) for result in expected])

    table = pages.downloaded(page, page.get_by_role("link", name="CSV")).decode("utf-8-sig")
    assert [int(row["cycles"]) for row in csv.DictReader(io.StringIO(table))] == [
        each["cycles"] for each in expected
    ]
    assert json.loads(pages.downloaded(page, page.get_by_role("link", name="JSON"))) == expected
